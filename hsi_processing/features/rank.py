"""Rank normalization, as a look-up in each band's table of values and ranks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels, Vector, transposed
from ..core.scene import Scene
from ..numerics.distribution import Distribution, summarize_bands
from ..numerics.jit import kernel
from .scaling import Normalization

N_QUANTILES = 11_000  # a thinned table keeps ranks within 1 / N_QUANTILES
MAX_ROWS = 2 * N_QUANTILES  # the most that a thinned table has, so a shorter one is kept whole
MAX_WHOLE_ROWS = 2**16  # so that 16-bit bands always get exact ranks
MIN_JUMP = 0.05 / N_QUANTILES  # a rise in rank that is kept as a step, and not interpolated over
N_CELLS = 16_384  # equal parts of a band's range, each of which knows where its values start
LINEAR_STEPS = 3  # rows of a cell that are tried one by one, before a binary search
MAX_LISTED = 2**23  # whole numbers, of all bands, whose ranks are listed to spare the search
MAX_EXACT = 2**23  # up to here, float32 has every whole number
MIN_RANGE = 1e-30  # spares a constant band a division by zero
TINY = np.finfo(np.float32).tiny
VALUE, RANK = 0, 1  # the columns of the table


@dataclass(frozen=True)
class Rank(Normalization):
    """Replaces each value by its rank, from 0 to 1, in that band of the fitted scene.

    It interpolates between the values of that scene, and is constant beyond them.
    """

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
        is_ascending = (np.diff(self.starts) > 0).all()
        if not (ends_fit and is_ascending and np.isfinite(self.table).all()):
            raise ValueError("an inconsistent rank table")

    @property
    def n_outputs(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def _cell_starts(self) -> NDArray[np.uint32]:
        return _find_cell_starts(self.table, self.starts)

    @cached_property
    def _every_whole(self) -> tuple[Pixels, Indices] | None:
        """Where the table has only whole numbers: the rank at each one, and each band's start."""
        values = self.table[:, VALUE]
        lengths = values[self.starts[1:] - 1] - values[self.starts[:-1]] + 2  # one beyond the last
        if (values % 1).any() or lengths.sum() > MAX_LISTED or np.abs(values).max() > MAX_EXACT:
            return None
        ranks = [
            np.interp(band[0, VALUE] + np.arange(length), *band.T)
            for band, length in zip(np.split(self.table, self.starts[1:-1]), lengths, strict=True)
        ]
        return np.concatenate(ranks, dtype=np.float32), np.cumsum([0, *map(len, ranks)])

    def transform(self, pixels: Pixels) -> Pixels:
        if pixels.shape[1] != self.n_outputs:
            raise ValueError("the rank table is for other bands")
        if self._every_whole:
            bands = transposed(pixels)
            ranks = np.empty_like(bands)
            _look_up_directly(bands, self.table[self.starts[:-1], VALUE], *self._every_whole, ranks)
            return ranks.T
        ranks = np.empty_like(pixels)
        _look_up(pixels, self.table, self.starts, self._cell_starts, ranks)
        return ranks


def fit_rank(scene: Scene, ties: str, percentile: float) -> Rank:
    """Tabulates the ranks in each band of a scene. `ties` is "dense" or "average"."""
    tables = summarize_bands(scene, lambda band: _rank_table(band, ties))
    starts = np.cumsum([0, *map(len, tables)], dtype=np.int64)
    return Rank("rank", ties, percentile, np.concatenate(tables), starts)


def _rank_table(band: Distribution, ties: str) -> Pixels:
    """Rows of (value, rank) for one band."""
    values = band.values
    if ties == "dense":
        ranks = np.arange(1, len(values) + 1) / len(values)
    else:
        ranks = (np.cumsum(band.counts) - (band.counts - 1) / 2) / band.counts.sum()
    max_rows = MAX_WHOLE_ROWS if band.is_whole else MAX_ROWS
    if len(values) > max_rows:
        kept = _thinned_rows(ranks)
        values = values[kept]
        ranks = ranks[kept]
    return np.column_stack([values, ranks]).astype(np.float32)


def _thinned_rows(ranks: Vector) -> Indices:
    """The rows at evenly spaced ranks, and the row before any of them where the rank jumps."""
    rows = np.searchsorted(ranks, np.linspace(ranks[0], ranks[-1], N_QUANTILES))
    is_jump = ranks[rows] - ranks[rows - 1] > MIN_JUMP
    return np.union1d(rows, rows[is_jump] - 1)


@kernel
def _look_up_directly(
    bands: Pixels, lows: Pixels, listed: Pixels, starts: Indices, ranks: Pixels
) -> None:
    """As `_look_up`, but n_bands × n_pixels, from the ranks at all whole numbers of each band."""
    for band in range(len(bands)):
        own = listed[starts[band] : starts[band + 1]]
        low = lows[band]
        span = np.float32(len(own) - 2)
        values, results = bands[band], ranks[band]
        for pixel in range(len(values)):
            place = min(max(values[pixel] - low, np.float32(0)), span)
            whole = np.int32(place)
            below, above = own[np.uint32(whole)], own[np.uint32(whole + 1)]
            results[pixel] = below + (place - np.float32(whole)) * (above - below)


@kernel(inline="always")
def _cell(value: float, low: float, high: float) -> int:
    """Which of the N_CELLS parts of the range from `low` to `high` a value lies in."""
    cells_per_unit = N_CELLS / max(high - low, MIN_RANGE)
    return int(min(max((value - low) * cells_per_unit, 0.0), N_CELLS - 1.0))


@kernel
def _find_cell_starts(table: Pixels, starts: Indices) -> NDArray[np.uint32]:
    """The first row of the table in each cell or a later one: n_bands × (N_CELLS + 1)."""
    n_bands = len(starts) - 1
    cell_starts = np.empty((n_bands, N_CELLS + 1), np.uint32)
    for band in range(n_bands):
        row = starts[band]
        last = starts[band + 1] - 1
        low = table[row, VALUE]
        high = table[last, VALUE]
        for cell in range(N_CELLS + 1):
            while row < last and _cell(table[row, VALUE], low, high) < cell:
                row += 1
            cell_starts[band, cell] = row
    return cell_starts


@kernel
def _look_up(
    pixels: Pixels, table: Pixels, starts: Indices, cell_starts: NDArray[np.uint32], ranks: Pixels
) -> None:
    """Fills `ranks` with the rank of each value of `pixels` (both n_pixels × n_bands).

    It works in short loops, and adds comparisons where it could branch on them, so that the
    processor can fetch for many pixels at once.
    """
    values = np.empty(len(pixels), np.float32)
    rows = np.empty(len(pixels), np.uint32)  # each pixel's cell at first, and then its row
    for band in range(pixels.shape[1]):
        first = np.uint32(starts[band])
        last = np.uint32(starts[band + 1] - 1)
        low = table[first, VALUE]
        high = table[last, VALUE]
        for pixel in range(len(pixels)):
            values[pixel] = min(max(pixels[pixel, band], low), high)
            rows[pixel] = _cell(values[pixel], low, high)
        # Find the first row that is not below the value.
        for pixel in range(len(pixels)):
            value = values[pixel]
            row = cell_starts[band, rows[pixel]]
            for _ in range(LINEAR_STEPS):
                row = np.uint32(row + (table[row, VALUE] < value))
            if table[row, VALUE] < value:
                end = cell_starts[band, rows[pixel] + 1]
                row = np.uint32(row + np.searchsorted(table[row:end, VALUE], value))
            rows[pixel] = row
        # Interpolate between that row and the one before it.
        for pixel in range(len(pixels)):
            row = rows[pixel]
            before = np.uint32(row - (row > first))
            value_step = max(table[row, VALUE] - table[before, VALUE], TINY)
            rank_step = table[row, RANK] - table[before, RANK]
            shortfall = (table[row, VALUE] - values[pixel]) / value_step
            ranks[pixel, band] = table[row, RANK] - shortfall * rank_step
