"""Whether a sample could have been drawn from the whole map."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Vector

FALSE_ALARMS = 1e-4  # the share of valid samples that a test here may reject
MAX_CELLS = 24  # a side; the rectangles of cells number about the fourth power of this
# A cell is wider than the spacing of a systematic sample, whose rows have empty strips between.
UNITS_PER_CELL = 3


class Gap(NamedTuple):
    """A rectangle with no sample in it."""

    rows: slice
    columns: slice
    share: float  # of the sample, that should have fallen there


def is_implausibly_empty(share: float, n_units: int, n_tried: int = 1) -> bool:
    """Whether chance cannot explain that no unit fell where that share should have.

    `n_tried` is the number of places that were looked at to find this one.
    """
    return n_tried * max(1 - share, 0) ** n_units < FALSE_ALARMS


def largest_gap(chances: Vector, units: Indices) -> Gap | None:
    """The emptiest rectangle, if chance cannot explain it.

    `chances` is rows × columns of each pixel's chance to be drawn, and `units` is n_units × 2, of
    row and column.
    """
    side = np.sqrt(UNITS_PER_CELL * np.count_nonzero(chances) / len(units))
    row_edges, column_edges = (
        np.linspace(0, size, int(np.clip(size // max(side, 1), 1, MAX_CELLS)) + 1).astype(int)
        for size in chances.shape
    )
    drawn = np.zeros(chances.shape)
    np.add.at(drawn, tuple(units.T), 1)

    def rectangle_sums(image: Vector) -> Vector:
        """Top × bottom × left × right, as indexes of edges."""
        table = np.pad(image.cumsum(axis=0).cumsum(axis=1), (1, 0))[np.ix_(row_edges, column_edges)]
        strips = table[None] - table[:, None]
        return strips[:, :, None] - strips[:, :, :, None]

    top, bottom, left, right = np.indices((len(row_edges),) * 2 + (len(column_edges),) * 2)
    is_rectangle = (top < bottom) & (left < right)
    is_empty = is_rectangle & (rectangle_sums(drawn) == 0)
    shares = np.where(is_empty, rectangle_sums(chances / chances.sum()), 0)
    at = np.unravel_index(shares.argmax(), shares.shape)
    if not is_implausibly_empty(shares[at], len(units), n_tried=int(is_rectangle.sum())):
        return None
    rows = slice(row_edges[top[at]], row_edges[bottom[at]])
    columns = slice(column_edges[left[at]], column_edges[right[at]])
    return Gap(rows, columns, float(shares[at]))
