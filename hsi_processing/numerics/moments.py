"""Means and covariances that merge across blocks without losing precision."""

from dataclasses import dataclass
from functools import reduce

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
        n_pixels = len(pixels)
        # Products are summed in float32, for speed, and so about a point near the mean. That point
        # is a median, which leaves a constant band with exactly no variance.
        sample = np.sort(pixels[:: max(n_pixels // CENTRE_SAMPLE, 1)], axis=0)
        centre = sample[len(sample) // 2]
        centred = pixels - centre
        sums = np.ones(n_pixels, np.float32) @ centred
        shift = sums.astype(np.float64) / n_pixels  # from the centre to the mean
        if covariances:
            scatter = centred.T @ centred - n_pixels * np.outer(shift, shift)
        else:
            scatter = np.einsum("ij,ij->j", centred, centred) - n_pixels * shift**2
        return Moments(n_pixels, centre + shift, scatter)

    @staticmethod
    def of_block(block: Block, covariances: bool = True) -> "Moments":
        """The moments of a block's valid pixels, taken chunk by chunk."""
        return reduce(Moments.merge, (Moments.of(chunk, covariances) for chunk in block.chunks()))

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
