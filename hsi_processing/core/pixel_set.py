"""A set of pixels, as runs of positions. Half a scene takes only a few numbers for each row."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Indices, Mask

CHUNK = 2**18  # positions that are spelt out at once


@dataclass(frozen=True)
class PixelSet:
    starts: Indices  # ascending
    ends: Indices  # one past each run

    @staticmethod
    def of(positions: Indices) -> "PixelSet":
        """From positions in any order."""
        return PixelSet._merged(positions, positions + 1)

    @staticmethod
    def union(parts: Iterable["PixelSet"]) -> "PixelSet":
        runs = [np.empty((2, 0), np.int64), *(np.array([one.starts, one.ends]) for one in parts)]
        return PixelSet._merged(*np.hstack(runs))

    @staticmethod
    def _merged(starts: Indices, ends: Indices) -> "PixelSet":
        order = np.argsort(starts, kind="stable")
        starts, reach = starts[order], np.maximum.accumulate(ends[order])
        is_first = np.ones(len(starts), bool)
        is_first[1:] = starts[1:] > reach[:-1]
        return PixelSet(starts[is_first], reach[np.roll(is_first, -1)])

    @cached_property
    def _n_before(self) -> Indices:
        """Each run, and then the end."""
        return np.append(0, np.cumsum(self.ends - self.starts))

    def __len__(self) -> int:
        return int(self._n_before[-1])

    def has(self, positions: Indices) -> Mask:
        runs = np.searchsorted(self.starts, positions, side="right") - 1
        return positions < np.append(self.ends, np.iinfo(np.int64).min)[runs]

    def _at_ranks(self, ranks: Indices) -> Indices:
        runs = np.searchsorted(self._n_before, ranks, side="right") - 1
        return self.starts[runs] + ranks - self._n_before[runs]

    def chunks(self) -> Iterator[Indices]:
        for first in range(0, len(self), CHUNK):
            yield self._at_ranks(np.arange(first, min(first + CHUNK, len(self))))

    def sample(self, size: int) -> Indices:
        """All positions or, of more, one from each of `size` equal parts. They ascend."""
        if len(self) <= size:
            return self._at_ranks(np.arange(len(self)))
        bounds = np.arange(size + 1) * len(self) // size
        return self._at_ranks(np.random.default_rng(seed=0).integers(bounds[:-1], bounds[1:]))
