"""The patches of a class raster that is seen one strip at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Indices, Mask
from .graphs import components
from .patches import ROW_STRIDE, join_runs


class StripPatches(NamedTuple):
    """Of an image of classes, with −1 for none. They are numbered from 0 in that image alone."""

    starts: Indices  # of its runs of one value, as offsets into the image
    numbers: Indices  # each run's patch, or −1
    shape: tuple[int, ...]

    @staticmethod
    def of(classes: NDArray[Any]) -> "StripPatches":
        is_start = np.ones(classes.shape, bool)
        np.not_equal(classes[:, 1:], classes[:, :-1], out=is_start[:, 1:])
        starts = np.flatnonzero(is_start)
        lengths = np.diff(starts, append=classes.size)
        values = classes.ravel()[starts]
        has_class = values >= 0
        rows, columns = np.divmod(starts[has_class], classes.shape[1])
        numbers = np.full(len(starts), -1)
        keys = rows * ROW_STRIDE + columns
        numbers[has_class] = join_runs(keys, lengths[has_class], values[has_class])
        return StripPatches(starts, numbers, classes.shape)

    @property
    def n_patches(self) -> int:
        return int(self.numbers.max()) + 1

    def at(self, offsets: Indices) -> Indices:
        return self.numbers[np.searchsorted(self.starts, offsets, side="right") - 1]

    def image(self) -> Indices:
        lengths = np.diff(self.starts, append=self.shape[0] * self.shape[1])
        return np.repeat(self.numbers, lengths).reshape(self.shape)

    def touched_by(self, pixels: Mask) -> Mask:
        """Which patches have any of some pixels."""
        is_touched = np.logical_or.reduceat(pixels.ravel(), self.starts) & (self.numbers >= 0)
        return np.bincount(self.numbers[is_touched], minlength=self.n_patches) > 0


class PatchJoiner:
    """Joins the patches of strips that each begin with the last row of the one before.

    A piece is a patch of one strip. Pieces are numbered on from strip to strip.
    """

    def __init__(self) -> None:
        self.firsts = [0]  # each strip's first piece, and then their number
        self._last_row: Indices | None = None
        self._links = [np.empty((2, 0), np.int64)]

    def add(self, patches: StripPatches) -> None:
        height, width = patches.shape
        top, bottom = (patches.at(row * width + np.arange(width)) for row in (0, height - 1))
        first = self.firsts[-1]
        if self._last_row is not None:
            links = np.array([self._last_row, top + first])[:, top >= 0]
            self._links.append(links[:, np.diff(links, prepend=-1).any(axis=0)])
        self._last_row = bottom + first
        self.firsts.append(first + patches.n_patches)

    def joined(self) -> tuple[Indices, Indices]:
        """The pieces that reach another strip, ascending, and the first piece of their patches."""
        pieces, ends = np.unique(np.hstack(self._links), return_inverse=True)
        above, below = ends.reshape(2, -1)
        patches = components(above, below, len(pieces))
        _, firsts = np.unique(patches, return_index=True)
        return pieces, pieces[firsts][patches]

    def count(self, is_counted: Mask) -> int:
        """The patches that have any of some pieces."""
        pieces, patches = self.joined()
        n_whole = is_counted.sum() - is_counted[pieces].sum()
        return int(n_whole + len(np.unique(patches[is_counted[pieces]])))
