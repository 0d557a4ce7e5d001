"""Order statistics of each band, without holding the scene in memory."""

import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels
from ..core.block import Block
from ..core.executor import on_threads
from ..core.sampling import random_keys
from ..core.scene import Scene

T = TypeVar("T")
MAX_SORTED = 12_000_000  # values of one band; a larger scene of fractions is sampled
MODE_BINS = 256


@dataclass(frozen=True)
class Distribution:
    values: Pixels  # distinct, ascending
    counts: Indices
    whole: bool  # whether the band is stored as whole numbers

    def quantile(self, fraction: float) -> float:
        """With NumPy's default interpolation."""
        ends = np.cumsum(self.counts)
        place = fraction * (ends[-1] - 1)
        ranks = [np.floor(place), np.ceil(place)]
        below, above = self.values[np.searchsorted(ends, ranks, "right")].tolist()
        return below + (above - below) * (place - ranks[0])

    def mode(self) -> float:
        if self.whole or len(self.values) == 1:
            return float(self.values[self.counts.argmax()])
        span = self.quantile(0.001), self.quantile(0.999)  # so that outliers do not widen the bins
        if span[0] == span[1]:
            return span[0]
        heights, edges = np.histogram(
            np.asarray(self.values, np.float64), MODE_BINS, span, weights=self.counts
        )
        return float(edges[heights.argmax() :][:2].mean())

    def deviation(self) -> float:
        values, total = self.values.astype(np.float64), int(self.counts.sum())
        squares = self.counts @ (values - self.counts @ values / total) ** 2
        return float(np.sqrt(squares / max(total - 1, 1))) * (len(values) > 1)


def summarize_bands(scene: Scene, summary: Callable[[Distribution], T]) -> list[T]:
    """`summary` of each band's distribution: by counting where that can be done, else sorting."""
    total = None
    for tally in scene.map(_Tally.of):
        total = tally and (total.merge(tally) if total else tally)
        if total is None:
            break
    if total is None:
        return _sort_bands(scene, summary)
    return [summary(total.distribution(band)) for band in range(scene.n_features)]


@dataclass
class _Tally:
    """For each band, how often each whole number occurs, from that band's lowest."""

    lowest: list[int]
    counts: list[NDArray[np.int64]]
    scale: Pixels | None
    offset: Pixels | None

    @staticmethod
    def of(block: Block) -> "_Tally | None":
        stored = block.stored
        if stored.dtype.itemsize > 2:
            if not _are_whole(stored[:16]) or not _are_whole(stored):
                return None
            stored = stored.astype(np.int32)
        bands = _band_major(stored)
        lowest = bands.min(axis=1).tolist()
        counts = [
            np.bincount(np.subtract(band, low, dtype=np.intp))
            for band, low in zip(bands, lowest, strict=True)
        ]
        return _Tally(lowest, counts, block.scale, block.offset)

    def merge(self, other: "_Tally") -> "_Tally":
        for band, (low, counts) in enumerate(zip(other.lowest, other.counts, strict=True)):
            start = low - self.lowest[band]
            growth = max(-start, 0), max(start + len(counts) - len(self.counts[band]), 0)
            if any(growth):
                self.counts[band] = np.pad(self.counts[band], growth)
                self.lowest[band] -= growth[0]
            self.counts[band][start + growth[0] :][: len(counts)] += counts
        return self

    def distribution(self, band: int) -> Distribution:
        present = np.flatnonzero(self.counts[band])
        values = (present + self.lowest[band]).astype(np.float32)
        # The same float32 steps as `Block.values`, so that pixels meet these values exactly.
        if self.scale is not None:
            values *= self.scale[band]
        if self.offset is not None:
            values += self.offset[band]
        order = slice(None, None, 1 if values[0] <= values[-1] else -1)
        return Distribution(values[order], self.counts[band][present][order], whole=True)


def _are_whole(stored: NDArray[Any]) -> bool:
    return bool(
        stored.min() >= -(2**15) and stored.max() < 2**16 and (np.rint(stored) == stored).all()
    )


def _band_major(pixels: NDArray[Any]) -> NDArray[Any]:
    if pixels.strides[0] == pixels.itemsize:
        return pixels.T
    bands = np.empty(pixels.shape[::-1], pixels.dtype)
    for start in range(0, len(pixels), 512):  # pieces that stay in the cache
        bands[:, start : start + 512] = pixels[start : start + 512].T
    return bands


def _sort_bands(scene: Scene, summary: Callable[[Distribution], T]) -> list[T]:
    """Turns the scene band-major in a scratch file, and sorts one band at a time."""
    share, columns = MAX_SORTED / scene.n_pixels, scene.shape[1]

    def bands_of(block: Block) -> Pixels:
        if share < 1:
            block = block.subset(
                block.to_image(random_keys(block.positions(columns), 0) < share, 0)
            )
        return np.ascontiguousarray(_band_major(block.pixels))

    with tempfile.TemporaryFile() as scratch:
        pieces = []
        for bands in scene.map(bands_of):
            pieces.append((scratch.tell(), bands.shape[1]))
            scratch.write(bands.data)
        lock = threading.Lock()

        def summarize(band: int) -> T:
            values = np.empty(sum(length for _, length in pieces), np.float32)
            filled = 0
            with lock:
                for start, length in pieces:
                    scratch.seek(start + band * length * values.itemsize)
                    scratch.readinto(values[filled : filled + length].data)
                    filled += length
            values.sort()
            firsts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
            counts, values = np.diff(firsts, append=len(values)), values[firsts]
            return summary(Distribution(values, counts, bool((np.rint(values) == values).all())))

        return list(on_threads(summarize, range(scene.n_features)))
