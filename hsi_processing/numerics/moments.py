"""Means and covariances that merge across blocks without losing precision."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels, Vector
from ..core.block import Block


@dataclass(frozen=True)
class Moments:
    count: int
    mean: Vector
    scatter: Vector  # summed products of deviations: a matrix, or only its diagonal

    @staticmethod
    def of(pixels: Pixels, cross: bool = True) -> "Moments":
        # Products are summed in float32, for speed, and so about a point near the mean. That point
        # is a median, which leaves a constant band with exactly no variance.
        near = np.sort(pixels[:: max(len(pixels) // 9, 1)], axis=0)
        centre = near[len(near) // 2]
        deviations = pixels - centre
        shift = (np.ones(len(pixels), np.float32) @ deviations).astype(np.float64) / len(pixels)
        if cross:
            scatter = deviations.T @ deviations - len(pixels) * np.outer(shift, shift)
        else:
            scatter = np.einsum("ij,ij->j", deviations, deviations) - len(pixels) * shift**2
        return Moments(len(pixels), centre + shift, scatter)

    @staticmethod
    def of_block(block: Block, cross: bool = True) -> "Moments":
        return reduce(Moments.merge, (Moments.of(chunk, cross) for chunk in block.chunks()))

    def merge(self, other: "Moments") -> "Moments":
        """Chan's pairwise update."""
        count = self.count + other.count
        step = other.mean - self.mean
        between = np.outer(step, step) if self.scatter.ndim == 2 else step**2
        scatter = self.scatter + other.scatter + between * (self.count * other.count / count)
        return Moments(count, self.mean + step * (other.count / count), scatter)

    @property
    def covariance(self) -> Vector:
        return self.scatter / max(self.count - 1, 1)

    @property
    def deviation(self) -> Vector:
        """The sample standard deviation (n − 1) of each band."""
        variance = self.covariance.diagonal() if self.scatter.ndim == 2 else self.covariance
        return np.sqrt(np.maximum(variance, 0))


def divisor(spread: Vector) -> Vector:
    """`spread`, with 1 for constant bands, so that dividing by it gives finite values."""
    return np.where(spread > 0, spread, 1.0)


def group_sums(pixels: Pixels, labels: Indices, count: int) -> NDArray[np.float64]:
    members = np.zeros((count, len(pixels)), np.float32)
    members[labels, np.arange(len(pixels))] = 1
    return (members @ pixels).astype(np.float64)
