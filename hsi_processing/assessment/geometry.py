"""Labelled pixels in space. `places` is always pixels × (row, column), in row order."""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels

MIN_BUFFER, MAX_BUFFER = 2, 8
DECORRELATED = 0.4


def distances_to(targets: Indices, places: Indices, norm: float = 2) -> NDArray[np.float64]:
    """From each place to the nearest target, in pixels."""
    from scipy.spatial import cKDTree

    return (
        cKDTree(targets).query(places, p=norm)[0] if len(targets) else np.full(len(places), np.inf)
    )


def pairs_at(places: Indices, rows: int, columns: int) -> tuple[Indices, Indices]:
    """The pixels that have another at that offset, and those others."""
    keys = places @ [2**31, 1]
    wanted = keys + rows * 2**31 + columns
    others = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    found = keys[others] == wanted
    return np.flatnonzero(found), others[found]


def patches(places: Indices, classes: Indices) -> Indices:
    """Numbers the connected patches of one class. Pixels that share a corner are connected."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    one, other = np.hstack([pairs_at(places, *step) for step in ((0, 1), (1, -1), (1, 0), (1, 1))])
    same = classes[one] == classes[other]
    graph = coo_array((np.ones(same.sum(), bool), (one[same], other[same])), (len(places),) * 2)
    return connected_components(graph, directed=False)[1].astype(np.int64)


def squares(places: Indices, size: int, shift: Indices | int = 0) -> Indices:
    """Numbers the squares of a lattice that the pixels lie in."""
    return np.unique((places + shift) // size @ [2**31, 1], return_inverse=True)[1]


def correlation_range(places: Indices, classes: Indices, features: Pixels) -> int:
    """The distance at which pixels stop sharing much more than their class, in pixels."""
    residuals = features.astype(np.float64)
    for index in np.unique(classes):
        residuals[classes == index] -= residuals[classes == index].mean(axis=0)
    residuals /= np.maximum(residuals.std(axis=0), 1e-300)
    for lag in range(MIN_BUFFER, MAX_BUFFER):
        one, other = np.hstack([pairs_at(places, 0, lag + 1), pairs_at(places, lag + 1, 0)])
        if len(one) < 30 or (residuals[one] * residuals[other]).mean() < DECORRELATED:
            return lag
    return MAX_BUFFER
