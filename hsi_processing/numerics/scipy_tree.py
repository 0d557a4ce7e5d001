"""SciPy's k-d tree, made to settle ties in a fixed order and to stay quick among duplicates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from ..core.arrays import Indices, Pixels

SPARE_GROWTH = 4  # a search that ends in a tie is repeated with so many times the spare neighbours
MAX_SPARE = 256  # bounds the memory for a query so remote that all points tie by rounding


class ScipyTree:
    """The search behind `NeighbourIndex`, which checks the arguments.

    Distances are measured in multiples of `unit`, and clipped at `farthest` of those.
    """

    def __init__(self, points: Pixels, unit: float, farthest: float) -> None:
        self._unit = unit
        self._farthest = farthest
        # The tree holds one of each run of equal points: it would compare a query with them all.
        self._order = np.lexsort(points.T)
        ordered = points[self._order].astype(np.float32, copy=False)
        differs = (ordered[1:] != ordered[:-1]).any(axis=1)
        self._run_starts = np.flatnonzero(np.concatenate([[True], differs]))
        self._run_lengths = np.diff(self._run_starts, append=len(points))
        self._tree = cKDTree(ordered[self._run_starts])

    def nearest(self, queries: Pixels, count: int) -> tuple[Indices, Pixels]:
        # An earlier stage may have overflowed, and SciPy refuses infinite values.
        queries = np.nan_to_num(queries.astype(np.float32, copy=False))
        runs, distances = self._nearest_runs(queries, min(count, self._tree.n))
        indices, distances = self._first_points(runs, distances, count)
        distances = np.minimum(distances / self._unit, self._farthest)
        return indices, (distances**2).astype(np.float32)

    def _nearest_runs(
        self, queries: Pixels, count: int, n_spare: int = 1
    ) -> tuple[Indices, NDArray[np.float64]]:
        """The nearest runs and their distances (n_queries × count). Of ties, the first run wins.

        SciPy picks among ties as it happens to, so spare neighbours show whether there are more.
        """
        n_asked = min(count + n_spare, self._tree.n)
        distances, runs = self._tree.query(queries, k=np.arange(1, n_asked + 1))
        has_ties = (np.diff(distances) == 0).any(axis=1)
        order = np.lexsort((runs[has_ties], distances[has_ties]))
        runs[has_ties] = np.take_along_axis(runs[has_ties], order, axis=1)
        ends_in_tie = distances[:, count - 1] == distances[:, -1]
        if ends_in_tie.any() and n_asked < self._tree.n and n_spare < MAX_SPARE:
            settled, _ = self._nearest_runs(queries[ends_in_tie], count, SPARE_GROWTH * n_spare)
            runs[ends_in_tie, :count] = settled
        return runs[:, :count], distances[:, :count]

    def _first_points(
        self, runs: Indices, distances: NDArray[np.float64], count: int
    ) -> tuple[Indices, NDArray[np.float64]]:
        """The first `count` points in each row of runs, and their distances."""
        if self._tree.n == len(self._order):  # each run is one point
            return self._order[runs], distances
        n_reached = np.minimum(self._run_lengths[runs].cumsum(axis=1), count)
        n_taken = np.diff(n_reached, prepend=0)  # from each run; a row adds up to `count`

        def per_point(per_run: NDArray[Any]) -> NDArray[Any]:
            return np.repeat(per_run.ravel(), n_taken.ravel()).reshape(-1, count)

        place_in_run = np.arange(count) - per_point(n_reached - n_taken)
        indices = self._order[per_point(self._run_starts[runs]) + place_in_run]
        return indices, per_point(distances)
