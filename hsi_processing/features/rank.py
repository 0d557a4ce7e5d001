"""Rank normalization, as a look-up in each band's table of values and ranks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels
from ..core.scene import Scene
from ..numerics.distribution import Distribution, summarize_bands
from ..numerics.jit import kernel
from .scaling import Normalization

STEPS = 11_000  # a thinned table keeps ranks within 1 / STEPS
TINY = np.finfo(np.float32).tiny
CELLS = 16_384  # equal parts of a band's range, each of which knows where its values start


@dataclass(frozen=True)
class Rank(Normalization):
    """Interpolates between the values of the fitted scene, and is constant beyond them."""

    kind = "rank"
    stored_fields = {
        "method": "method",
        "ties": "ties",
        "percentile": "percentile",
        "table": "table",
        "starts": "starts",
    }

    chunk_values = 2_000_000  # long enough to repay loading each band's table
    table: Pixels  # rows of (value, rank), band after band
    starts: Indices  # each band's first row, and the table's length

    def __post_init__(self) -> None:
        # The kernel checks no bounds, and these arrays may come from a file.
        ends_fit = self.starts[0] == 0 and self.table.shape == (self.starts[-1], 2)
        if not (ends_fit and (np.diff(self.starts) > 0).all() and np.isfinite(self.table).all()):
            raise ValueError("an inconsistent rank table")

    @property
    def n_outputs(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def _guide(self) -> NDArray[np.uint32]:
        return _build_guide(self.table, self.starts)

    def transform(self, pixels: Pixels) -> Pixels:
        if pixels.shape[1] != self.n_outputs:
            raise ValueError("the rank table is for other bands")
        ranks = np.empty_like(pixels)
        _look_up(pixels, self.table, self.starts, self._guide, ranks)
        return ranks


def fit_rank(scene: Scene, ties: str, percentile: float) -> Rank:
    def table_of(band: Distribution) -> Pixels:
        if ties == "dense":
            ranks = np.arange(1, len(band.values) + 1) / len(band.values)
        else:
            ranks = (np.cumsum(band.counts) - (band.counts - 1) / 2) / band.counts.sum()
        kept = np.arange(len(ranks))
        if len(ranks) > (2**16 if band.whole else 2 * STEPS):
            marks = np.searchsorted(ranks, np.linspace(ranks[0], ranks[-1], STEPS))
            before_jump = marks[ranks[marks] - ranks[marks - 1] > 0.05 / STEPS] - 1
            kept = np.union1d(marks, before_jump)
        return np.column_stack([band.values[kept], ranks[kept]]).astype(np.float32)

    tables = summarize_bands(scene, table_of)
    starts = np.cumsum([0, *map(len, tables)], dtype=np.int64)
    return Rank("rank", ties, percentile, np.concatenate(tables), starts)


@kernel(inline="always")
def _cell(value: float, low: float, high: float) -> int:
    return int(min(max((value - low) * (CELLS / max(high - low, 1e-30)), 0.0), CELLS - 1.0))


@kernel
def _build_guide(table: Pixels, starts: Indices) -> NDArray[np.uint32]:
    """Bands × cells: the first row of the table whose value lies in that cell or a later one."""
    guide = np.empty((len(starts) - 1, CELLS + 1), np.uint32)
    for band in range(len(guide)):
        row, end = starts[band], starts[band + 1]
        low, high = table[row, 0], table[end - 1, 0]
        for cell in range(CELLS + 1):
            while row < end - 1 and _cell(table[row, 0], low, high) < cell:
                row += 1
            guide[band, cell] = row
    return guide


@kernel
def _look_up(
    pixels: Pixels, table: Pixels, starts: Indices, guide: NDArray[np.uint32], ranks: Pixels
) -> None:
    # In short loops with few branches, so that the processor can fetch for many pixels at once.
    values, rows = np.empty(len(pixels), np.float32), np.empty(len(pixels), np.uint32)
    for band in range(pixels.shape[1]):
        first, last = np.uint32(starts[band]), np.uint32(starts[band + 1] - 1)
        low, high = table[first, 0], table[last, 0]
        for pixel in range(len(pixels)):
            values[pixel] = min(max(pixels[pixel, band], low), high)
            rows[pixel] = _cell(values[pixel], low, high)
        for pixel in range(len(pixels)):
            row, value = guide[band, rows[pixel]], values[pixel]
            for _ in range(3):  # to the first row that is not below the value
                row = np.uint32(row + (table[row, 0] < value))
            if table[row, 0] < value:
                end = guide[band, rows[pixel] + 1]
                row = np.uint32(row + np.searchsorted(table[row:end, 0], value))
            rows[pixel] = row
        for pixel in range(len(pixels)):
            row = rows[pixel]
            before = np.uint32(row - (row > first))
            share = (table[row, 0] - values[pixel]) / max(table[row, 0] - table[before, 0], TINY)
            ranks[pixel, band] = table[row, 1] - share * (table[row, 1] - table[before, 1])
