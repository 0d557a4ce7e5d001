"""Samples of pixels that are the same however a scene is cut into blocks."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Indices, Vector

# The constants of SplitMix64 (Steele, Lea and Flood 2014).
GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
MIX_1, MIX_2 = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
POSITION_BITS = 40  # a seed lies above these, so that two seeds share no key
SMALL_CLASS_PARTS = 8  # a thinned class keeps an eighth of an even share, if it has that many


def random_keys(positions: Indices, seed: int) -> Vector:
    """A uniform number for each position. The lowest keys make a sample."""
    start = np.uint64(1 + (seed << POSITION_BITS) % 2**63)
    mixed = (positions.astype(np.uint64) + start) * GOLDEN_GAMMA
    mixed = (mixed ^ (mixed >> np.uint64(30))) * MIX_1
    mixed = (mixed ^ (mixed >> np.uint64(27))) * MIX_2
    return (mixed ^ (mixed >> np.uint64(31))) / 2.0**64


def subsample(positions: Indices, size: int, seed: int) -> Indices:
    """Which of the positions make a sample of that size, ascending."""
    if len(positions) <= size:
        return np.arange(len(positions))
    return np.sort(np.argpartition(random_keys(positions, seed), size)[:size])


def stratum_quotas(counts: Indices, size: int) -> Indices:
    least = size // (SMALL_CLASS_PARTS * len(counts)) + 1
    return np.maximum(counts * size // counts.sum(), least)


def stratified_subsample(positions: Indices, strata: Indices, size: int, seed: int) -> Indices:
    """Which pixels make a sample of about `size`: in proportion, but sparing the small strata."""
    if len(strata) <= size:
        return np.arange(len(strata))
    chosen = []
    for stratum, quota in enumerate(stratum_quotas(np.bincount(strata), size)):
        members = np.flatnonzero(strata == stratum)
        chosen.append(members[subsample(positions[members], quota, seed)])
    return np.sort(np.concatenate(chosen))


class Sample(NamedTuple):
    positions: Indices
    pixels: NDArray[Any]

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
        chosen = subsample(self.positions, size, seed)
        return Sample(self.positions[chosen], self.pixels[chosen])
