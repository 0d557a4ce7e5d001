"""Samples of pixels that are the same however a scene is cut into blocks."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Indices


class Sample(NamedTuple):
    positions: Indices
    pixels: NDArray[Any]

    @staticmethod
    def keys(positions: Indices, seed: int) -> NDArray[np.float64]:
        """A uniform number for each position (SplitMix64). The lowest keys make the sample."""
        mixed = (positions.astype(np.uint64) + np.uint64(1 + (seed << 40) % 2**63)) * np.uint64(
            0x9E3779B97F4A7C15
        )
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        return (mixed ^ (mixed >> np.uint64(31))) / 2.0**64

    @staticmethod
    def lowest(positions: Indices, size: int, seed: int) -> Indices:
        """Which of the positions make a sample of that size, ascending."""
        if len(positions) <= size:
            return np.arange(len(positions))
        return np.sort(np.argpartition(Sample.keys(positions, seed), size)[:size])

    @staticmethod
    def joined(parts: Iterable["Sample"]) -> "Sample":
        """All parts as one, in order of position."""
        positions, pixels = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        if (np.diff(positions) > 0).all():
            return Sample(positions, np.ascontiguousarray(pixels))
        order = np.argsort(positions)
        return Sample(positions[order], pixels[order])

    def thinned(self, size: int, seed: int) -> "Sample":
        if len(self.positions) <= size:
            return self
        chosen = self.lowest(self.positions, size, seed)
        return Sample(self.positions[chosen], self.pixels[chosen])


def thinned_by_class(positions: Indices, classes: Indices, size: int, seed: int) -> Indices:
    """Which pixels make a sample of about `size`: in proportion, but sparing the small classes."""
    if len(classes) <= size:
        return np.arange(len(classes))
    counts = np.bincount(classes)
    quotas = np.maximum(counts * size // len(classes), size // (8 * len(counts)) + 1)
    members = [np.flatnonzero(classes == index) for index in range(len(counts))]
    chosen = [
        own[Sample.lowest(positions[own], quota, seed)]
        for own, quota in zip(members, quotas, strict=True)
    ]
    return np.sort(np.concatenate(chosen))
