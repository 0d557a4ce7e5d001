"""Exact nearest neighbours by Euclidean distance, for few features or hundreds."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels

# With fewer, ours is under twice as fast as SciPy's. From 8 to 16 it is 2.1 to 3.7 times as fast.
MIN_FEATURES_FOR_OWN_TREE = 8
MAX_SAMPLE = 2048  # points that set the centre, unit and axes, none of which need be exact
FARTHEST = 1e15  # in units; squares of values up to here cannot overflow float32


class _Tree(Protocol):
    def nearest(self, queries: Pixels, count: int) -> tuple[Indices, Pixels]: ...


class NeighbourIndex:
    """Points (n_points × n_features) made ready for searching, by any number of threads at once."""

    def __init__(self, points: Pixels) -> None:
        self.n_points, self.n_features = points.shape
        self._tree = _build_tree(points)

    def nearest(self, queries: Pixels, count: int) -> tuple[Indices, Pixels]:
        """The indices and squared distances (n_queries × count) of each query's nearest points.

        The nearest comes first. Distances are float32, in a unit that suits the points, and equal
        pixels are exactly 0 apart. A query's answer does not depend on the other queries. The
        first few of a long answer are the same as a short answer, even among ties (with few
        features, among up to 256 distinct points that tie).
        """
        if not 0 < count <= self.n_points:
            raise ValueError(f"{count} neighbours among {self.n_points} points")
        if queries.shape[1] != self.n_features:  # the kernels check no bounds
            raise ValueError("pixels with other features than the points")
        return self._tree.nearest(queries, count)


def _build_tree(points: Pixels) -> _Tree:
    """The tree that suits the number of features. SciPy and numba are both slow to import."""
    n_points, n_features = points.shape
    sample = points[:: math.ceil(n_points / MAX_SAMPLE)].astype(np.float64)
    centre = np.median(sample, axis=0)
    sample -= centre
    unit = _typical_size(sample)
    if n_features < MIN_FEATURES_FOR_OWN_TREE:
        from .scipy_tree import ScipyTree

        return ScipyTree(points, unit, FARTHEST)
    from .principal_tree import PrincipalTree

    return PrincipalTree(points, sample, centre, unit, FARTHEST)


def _typical_size(centred: NDArray[np.float64]) -> float:
    """The median of the rows' largest absolute values, leaving out rows of zeros."""
    sizes = np.abs(centred).max(axis=1)
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
