"""Finds the ranks of any values in a table of (value, rank) rows, band after band."""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels
from ..numerics.jit import kernel

N_CELLS = 16_384  # equal parts of a band's range, each of which knows where its values start
LINEAR_STEPS = 3  # rows of a cell that are tried one by one, before a binary search
MIN_RANGE = 1e-30  # spares a constant band a division by zero
TINY = np.finfo(np.float32).tiny
VALUE, RANK = 0, 1  # the columns of the table


@kernel(inline="always")
def _cell(value: float, low: float, high: float) -> int:
    """Which of the N_CELLS parts of the range from `low` to `high` a value lies in."""
    cells_per_unit = N_CELLS / max(high - low, MIN_RANGE)
    return int(min(max((value - low) * cells_per_unit, 0.0), N_CELLS - 1.0))


@kernel
def find_cell_starts(table: Pixels, starts: Indices) -> NDArray[np.uint32]:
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
def look_up(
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
