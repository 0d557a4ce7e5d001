"""Distances, neighbours and patches among labelled pixels.

`coordinates` is always n_pixels × 2, of row and column, in row order.
"""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels

MIN_BUFFER = 2  # pixels; a sensor's blur alone makes next neighbours alike
MAX_BUFFER = 8  # a wider one would leave small fields with no test pixel
DECORRELATED = 0.4  # a correlation near 1/e, where a correlation length is usually taken
MIN_PAIRS = 30  # fewer would give a correlation that is mostly chance
MIN_DEVIATION = 1e-300  # keeps a constant feature from being divided by zero
ROW_STRIDE = 2**31  # wider than any raster, so that row × this + column sorts in row order
# Half of a pixel's eight neighbours, as rows and columns. The other half find it in their turn.
LATER_NEIGHBOURS = ((0, 1), (1, -1), (1, 0), (1, 1))


def distances_to(targets: Indices, coordinates: Indices, norm: float = 2) -> NDArray[np.float64]:
    """The distance in pixels from each of `coordinates` to the nearest of `targets`.

    A `norm` of 2 measures straight, and one of infinity in rows or columns, whichever are more.
    """
    from scipy.spatial import cKDTree

    if not len(targets):
        return np.full(len(coordinates), np.inf)
    distances, _ = cKDTree(targets).query(coordinates, p=norm)
    return distances


def _keys(coordinates: Indices) -> Indices:
    """One number for each row and column."""
    return coordinates[:, 0].astype(np.int64) * ROW_STRIDE + coordinates[:, 1]


def pairs_at(coordinates: Indices, rows: int, columns: int) -> tuple[Indices, Indices]:
    """The indexes of the pixels that have another at that offset, and of those others."""
    keys = _keys(coordinates)
    wanted = keys + rows * ROW_STRIDE + columns
    others = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    found = keys[others] == wanted
    return np.flatnonzero(found), others[found]


def patches(coordinates: Indices, classes: Indices) -> Indices:
    """The number of each pixel's patch: pixels of one class, joined by sides or corners."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first, second = np.hstack([pairs_at(coordinates, *offset) for offset in LATER_NEIGHBOURS])
    same = classes[first] == classes[second]
    edges = (first[same], second[same])
    n_pixels = len(coordinates)
    graph = coo_array((np.ones(same.sum(), bool), edges), shape=(n_pixels, n_pixels))
    _, patch = connected_components(graph, directed=False)
    return patch.astype(np.int64)


def squares(coordinates: Indices, size: int, shift: Indices | int = 0) -> Indices:
    """The number of each pixel's square, in a lattice of squares `size` pixels a side."""
    _, square = np.unique(_keys((coordinates + shift) // size), return_inverse=True)
    return square


def correlation_range(coordinates: Indices, classes: Indices, features: Pixels) -> int:
    """The distance at which pixels stop sharing much more than their class, in pixels."""
    residuals = features.astype(np.float64)
    for index in np.unique(classes):
        residuals[classes == index] -= residuals[classes == index].mean(axis=0)
    residuals /= np.maximum(residuals.std(axis=0), MIN_DEVIATION)
    for buffer in range(MIN_BUFFER, MAX_BUFFER):
        across = pairs_at(coordinates, rows=0, columns=buffer + 1)
        down = pairs_at(coordinates, rows=buffer + 1, columns=0)
        first, second = np.hstack([across, down])
        if len(first) < MIN_PAIRS:
            return buffer
        correlation = (residuals[first] * residuals[second]).mean()
        if correlation < DECORRELATED:
            return buffer
    return MAX_BUFFER
