"""Means and covariances that merge across blocks without losing precision."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels, Vector
from ..core.block import Block

CENTRE_SAMPLE = 9  # about so many pixels give a median that is near enough to the mean


@dataclass(frozen=True)
class Moments:
    """The number, mean and scatter of some pixels."""

    count: int
    mean: Vector
    scatter: Vector  # summed products of centred values: a matrix, or only its diagonal

    @staticmethod
    def of(pixels: Pixels, covariances: bool = True) -> "Moments":
        """The moments of n_pixels × n_features. Without `covariances`, only variances."""
        centre = _near_mean(pixels)
        return Moments._about(centre, [pixels - centre], covariances)

    @staticmethod
    def of_block(block: Block, covariances: bool = True) -> "Moments":
        """The moments of a block's valid pixels, taken chunk by chunk."""
        centre = block.values(_near_mean(block.stored))
        return Moments._about(centre, block.centred_chunks(centre), covariances)

    @staticmethod
    def _about(centre: Pixels, chunks: Iterable[Pixels], covariances: bool) -> "Moments":
        """Of chunks less `centre`. They are summed in float32, so that must be near the mean."""
        n_pixels = 0
        sums = np.zeros(len(centre))
        products = np.zeros((len(centre),) * (2 if covariances else 1))
        for centred in chunks:
            n_pixels += len(centred)
            sums += np.ones(len(centred), np.float32) @ centred
            if covariances:
                products += centred.T @ centred
            else:
                products += np.einsum("ij,ij->j", centred, centred)
        shift = sums / n_pixels  # from the centre to the mean
        excess = np.outer(shift, shift) if covariances else shift**2
        return Moments(n_pixels, centre + shift, products - n_pixels * excess)

    def merge(self, other: "Moments") -> "Moments":
        """The moments of both sets of pixels together, by Chan's pairwise update."""
        count = self.count + other.count
        delta = other.mean - self.mean
        between = np.outer(delta, delta) if self.scatter.ndim == 2 else delta**2
        scatter = self.scatter + other.scatter + between * (self.count * other.count / count)
        return Moments(count, self.mean + delta * (other.count / count), scatter)

    @property
    def covariance(self) -> Vector:
        """The sample covariance (n − 1), in the shape of `scatter`."""
        return self.scatter / max(self.count - 1, 1)

    @property
    def std(self) -> Vector:
        """The sample standard deviation (n − 1) of each feature."""
        variance = self.covariance.diagonal() if self.scatter.ndim == 2 else self.covariance
        return np.sqrt(np.maximum(variance, 0))


def _near_mean(pixels: NDArray[Any]) -> NDArray[Any]:
    """A median, which leaves a constant band with exactly no variance."""
    sample = np.sort(pixels[:: max(len(pixels) // CENTRE_SAMPLE, 1)], axis=0)
    return sample[len(sample) // 2]


def safe_divisor(scale: Vector) -> Vector:
    """`scale`, with 1 for constant features, so that dividing by it gives finite values."""
    return np.where(scale > 0, scale, 1.0)


def group_sums(pixels: Pixels, labels: Indices, count: int) -> NDArray[np.float64]:
    """The sum of the pixels with each label from 0 to `count` − 1: count × n_features."""
    one_hot = np.zeros((count, len(pixels)), np.float32)
    one_hot[labels, np.arange(len(pixels))] = 1
    is_by_pixel = pixels.strides[1] == pixels.itemsize
    sums = one_hot @ pixels if is_by_pixel else (pixels.T @ one_hot.T).T  # whichever is faster
    return sums.astype(np.float64)
