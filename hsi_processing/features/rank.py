"""Rank normalization, as a look-up in each band's table of values and ranks."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels, Vector, transposed
from ..core.block import scaled
from ..core.scene import Scene
from ..numerics.distribution import Distribution, as_whole_numbers, summarize_bands
from .scaling import Normalization

N_QUANTILES = 11_000  # a thinned table keeps ranks within 1 / N_QUANTILES
MAX_ROWS = 2 * N_QUANTILES  # the most that a thinned table has, so a shorter one is kept whole
MAX_WHOLE_ROWS = 2**16  # so that 16-bit bands always get exact ranks
MIN_JUMP = 0.05 / N_QUANTILES  # a rise in rank that is kept as a step, and not interpolated over
MAX_LISTED = 2**23  # whole numbers, of all bands, whose ranks are listed to spare the search
MAX_EXACT = 2**23  # up to here, float32 has every whole number


class _Listed(NamedTuple):
    """A band's rank at every stored number from `first` on."""

    first: int
    ranks: Pixels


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
        from .rank_search import find_cell_starts

        return find_cell_starts(self.table, self.starts)

    def transform(self, pixels: Pixels) -> Pixels:
        from .rank_search import look_up  # needs numba, which whole numbers should not wait for

        if pixels.shape[1] != self.n_outputs:
            raise ValueError("the rank table is for other bands")
        ranks = np.empty_like(pixels)
        look_up(pixels, self.table, self.starts, self._cell_starts, ranks)
        return ranks

    @cached_property
    def _lists_by_scaling(self) -> dict[bytes, list[_Listed] | None]:
        return {}

    def transform_stored(
        self, stored: NDArray[Any], scale: Pixels | None, offset: Pixels | None
    ) -> Pixels | None:
        if (whole := as_whole_numbers(stored)) is None:
            return None
        scale = np.ones(self.n_outputs, np.float32) if scale is None else scale
        offset = np.zeros_like(scale) if offset is None else offset
        key = scale.tobytes() + offset.tobytes()
        if key not in self._lists_by_scaling:
            self._lists_by_scaling[key] = self._listed(scale, offset)
        if not (lists := self._lists_by_scaling[key]):
            return None
        bands = transposed(whole)
        ranks = np.empty(bands.shape, np.float32)
        for band, listed, result in zip(bands, lists, ranks, strict=True):
            places = np.subtract(band, listed.first, dtype=np.intp)
            listed.ranks.take(places, out=result, mode="clip")
        return ranks.T

    def _listed(self, scale: Pixels, offset: Pixels) -> list[_Listed] | None:
        """For each band, unless its table spans too many stored numbers."""
        tables = np.split(self.table, self.starts[1:-1])
        ends = np.array([table[[0, -1], 0] for table in tables], np.float64).T
        with np.errstate(all="ignore"):
            lows, highs = np.sort((ends - offset) / scale, axis=0)
            is_affordable = (highs - lows).sum() <= MAX_LISTED
        if not is_affordable or max(-lows.min(), highs.max()) > MAX_EXACT:
            return None
        lists = []
        for band, table in enumerate(tables):
            numbers = np.arange(math.floor(lows[band]), math.ceil(highs[band]) + 1)
            values = scaled(numbers, scale[band], offset[band])
            lists.append(_Listed(int(numbers[0]), np.interp(values, *table.T).astype(np.float32)))
        return lists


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
