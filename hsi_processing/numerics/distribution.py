"""Order statistics of each band, without holding the scene in memory."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels, transposed
from ..core.block import Block
from ..core.executor import on_threads
from ..core.sampling import random_keys
from ..core.scene import Scene
from ..core.scratch import ScratchFile

T = TypeVar("T")
MAX_SORTED = 12_000_000  # values of one band; a larger scene of fractions is sampled
BYTES_PER_SORTED = 24  # a value, with its distinct copy and its count
MODE_BINS = 256  # of the histogram whose peak is the mode of a band of fractions
MODE_QUANTILES = (0.001, 0.999)  # its range, so that outliers do not widen the bins
TALLY_RANGE = (-(2**15), 2**16)  # holds int16 and uint16, and keeps the tables of counts small
GLANCE_PIXELS = 16  # checked first, so that a block of fractions is seldom scanned whole


@dataclass(frozen=True)
class Distribution:
    """The distinct values of one band, and how often each occurs."""

    values: Pixels  # ascending
    counts: Indices
    is_whole: bool  # whether the band is stored as whole numbers

    @staticmethod
    def of_sorted(values: Pixels) -> "Distribution":
        is_first = np.concatenate([[True], values[1:] != values[:-1]])
        firsts = np.flatnonzero(is_first)
        distinct = values[firsts]
        counts = np.diff(firsts, append=len(values))
        return Distribution(distinct, counts, is_whole=bool((np.rint(distinct) == distinct).all()))

    def quantile(self, fraction: float) -> float:
        """The quantile at a fraction from 0 to 1, with NumPy's default (linear) interpolation."""
        cumulative = np.cumsum(self.counts)
        rank = fraction * (cumulative[-1] - 1)
        around = np.searchsorted(cumulative, [np.floor(rank), np.ceil(rank)], side="right")
        below, above = self.values[around].tolist()
        return below + (above - below) * (rank - np.floor(rank))

    def mode(self) -> float:
        """The commonest value or, in a band of fractions, the middle of the fullest bin."""
        if self.is_whole or len(self.values) == 1:
            return float(self.values[self.counts.argmax()])
        low = self.quantile(MODE_QUANTILES[0])
        high = self.quantile(MODE_QUANTILES[1])
        if low == high:
            return low
        values = np.asarray(self.values, np.float64)
        heights, edges = np.histogram(values, MODE_BINS, range=(low, high), weights=self.counts)
        peak = heights.argmax()
        return float((edges[peak] + edges[peak + 1]) / 2)

    def std(self) -> float:
        """The sample standard deviation (n − 1)."""
        if len(self.values) == 1:
            return 0.0
        values = self.values.astype(np.float64)
        n_pixels = int(self.counts.sum())
        mean = self.counts @ values / n_pixels
        scatter = self.counts @ (values - mean) ** 2
        return float(np.sqrt(scatter / (n_pixels - 1)))


def summarize_bands(scene: Scene, summary: Callable[[Distribution], T]) -> list[T]:
    """`summary` of each band's distribution: by counting where that can be done, else sorting."""
    tally = scene.reduce(Tally.of)
    if not tally.counts:
        return _summarize_by_sorting(scene, summary)
    return [summary(tally.distribution(band)) for band in range(scene.n_features)]


@dataclass
class Tally:
    """For each band, how often each whole number occurs, from that band's lowest."""

    lowest: list[int]
    counts: list[NDArray[np.int64]]
    scale: Pixels | None
    offset: Pixels | None

    @staticmethod
    def of(block: Block) -> "Tally":
        """Counts a block's stored numbers. It is empty unless they are whole."""
        if (stored := as_whole_numbers(block.stored)) is None:
            return Tally([], [], None, None)
        bands = transposed(stored)
        lowest = bands.min(axis=1).tolist()
        counts = [
            np.bincount(np.subtract(band, low, dtype=np.intp))
            for band, low in zip(bands, lowest, strict=True)
        ]
        return Tally(lowest, counts, block.scale, block.offset)

    def merge(self, other: "Tally") -> "Tally":
        """Adds the other's counts in place. If either is empty, so is the result."""
        if not (self.counts and other.counts):
            return other if self.counts else self
        for band, (low, counts) in enumerate(zip(other.lowest, other.counts, strict=True)):
            start = low - self.lowest[band]
            n_before = max(-start, 0)
            n_after = max(start + len(counts) - len(self.counts[band]), 0)
            if n_before or n_after:
                self.counts[band] = np.pad(self.counts[band], (n_before, n_after))
                self.lowest[band] -= n_before
                start += n_before
            self.counts[band][start : start + len(counts)] += counts
        return self

    def distribution(self, band: int) -> Distribution:
        present = np.flatnonzero(self.counts[band])
        counts = self.counts[band][present]
        values = (present + self.lowest[band]).astype(np.float32)
        # The same float32 steps as `Block.values`, so that pixels meet these values exactly.
        if self.scale is not None:
            values *= self.scale[band]
        if self.offset is not None:
            values += self.offset[band]
        if values[0] > values[-1]:  # the scale is negative
            return Distribution(values[::-1], counts[::-1], is_whole=True)
        return Distribution(values, counts, is_whole=True)


def as_whole_numbers(stored: NDArray[Any]) -> NDArray[Any] | None:
    """With an integer type, if all are whole and within TALLY_RANGE."""
    if stored.dtype.kind in "iu" and stored.dtype.itemsize <= 2:
        return stored
    if _can_tally(stored[:GLANCE_PIXELS]) and _can_tally(stored):
        return stored.astype(np.int32)
    return None


def _can_tally(stored: NDArray[Any]) -> bool:
    low, high = TALLY_RANGE
    is_in_range = stored.min() >= low and stored.max() < high
    return bool(is_in_range and (np.rint(stored) == stored).all())


class _BandFile:
    """A scratch file that is written block by block, and then read band by band on any thread."""

    def __init__(self, blocks: Iterable[Pixels]) -> None:
        """Each block is n_bands × n_pixels, float32 and contiguous."""
        self._file = ScratchFile()
        self._blocks: list[tuple[int, int]] = []  # the first byte, and the number of pixels
        for bands in blocks:
            first_byte = self._file.reserve(bands.nbytes)
            self._file.write(first_byte, bands)
            self._blocks.append((first_byte, bands.shape[1]))

    def read(self, band: int) -> Pixels:
        values = np.empty(sum(n_pixels for _, n_pixels in self._blocks), np.float32)
        n_filled = 0
        for first_byte, n_pixels in self._blocks:
            part = values[n_filled : n_filled + n_pixels]
            self._file.read(first_byte + band * part.nbytes, into=part)
            n_filled += n_pixels
        return values


def _summarize_by_sorting(scene: Scene, summary: Callable[[Distribution], T]) -> list[T]:
    """Turns the scene band-major in a scratch file, and sorts one band at a time."""
    sampled_share = MAX_SORTED / scene.n_pixels
    scene_width = scene.shape[1]
    n_sorted = min(scene.n_pixels, MAX_SORTED)

    def bands_of(block: Block) -> Pixels:
        if sampled_share < 1:
            keys = random_keys(block.positions(scene_width), seed=0)
            block = block.subset(block.to_image(keys < sampled_share, fill=False))
        return transposed(block.pixels)

    band_file = _BandFile(scene.map(bands_of))

    def summarize(band: int) -> T:
        values = band_file.read(band)
        values.sort()
        return summary(Distribution.of_sorted(values))

    return list(on_threads(summarize, range(scene.n_features), n_sorted * BYTES_PER_SORTED))
