"""Distances, neighbours and regions among labelled pixels.

`coordinates` is always n_pixels × 2, of row and column, in row order.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels
from ..core.patches import ROW_STRIDE, keys_of

MIN_BUFFER = 2  # pixels; a sensor's blur alone makes next neighbours alike
MAX_BUFFER = 8  # a wider one would leave small fields with no test pixel
DECORRELATED = 0.4  # a correlation near 1/e, where a correlation length is usually taken
MIN_PAIRS = 30  # fewer would give a correlation that is mostly chance
AXIS_SAMPLE_SIZE = 500  # pixels; enough to tell in which direction a region is longer
MIN_DEVIATION = 1e-300  # keeps a constant feature from being divided by zero


def distances_to(targets: Indices, coordinates: Indices, norm: float = 2) -> NDArray[np.float64]:
    """The distance in pixels from each of `coordinates` to the nearest of `targets`.

    A `norm` of 2 measures straight, and one of infinity in rows or columns, whichever are more.
    """
    from scipy.spatial import cKDTree

    if not len(targets):
        return np.full(len(coordinates), np.inf)
    distances, _ = cKDTree(targets).query(coordinates, p=norm)
    return distances


def pairs_at(coordinates: Indices, rows: int, columns: int) -> tuple[Indices, Indices]:
    """The indexes of the pixels that have another at that offset, and of those others."""
    keys = keys_of(coordinates)
    wanted = keys + rows * ROW_STRIDE + columns
    others = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    found = keys[others] == wanted
    return np.flatnonzero(found), others[found]


def squares(coordinates: Indices, size: int, shift: Indices | int = 0) -> Indices:
    """The number of each pixel's square, in a lattice of squares `size` pixels a side."""
    _, square = np.unique(keys_of((coordinates + shift) // size), return_inverse=True)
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


def regions(coordinates: Indices, halvings: tuple[int, ...]) -> list[Indices]:
    """Cuts pixels into equal, compact regions: each pixel's region, after so many halvings."""
    # In the smallest type that holds them, since 16 bits sort several times as fast.
    sort_keys = coordinates.T.astype(np.min_scalar_type(coordinates.max()), order="C")

    groups: list[Indices] = [np.arange(len(coordinates))]
    partitions = []
    for n_halvings in range(1, max(halvings) + 1):
        groups = [
            half for members in groups for half in cut_across(coordinates, members, 2, sort_keys)
        ]
        if n_halvings in halvings:
            region = np.zeros(len(coordinates), np.int64)
            for number, members in enumerate(groups):
                region[members] = number
            partitions.append(region)
    return partitions


def cut_across(
    coordinates: Indices, members: Indices, n_parts: int, sort_keys: NDArray[Any]
) -> list[Indices]:
    """Cuts some of the pixels into equal parts across their length. `sort_keys` is 2 × n_pixels."""
    step = len(members) // AXIS_SAMPLE_SIZE + 1
    longer_axis = coordinates[members[::step]].var(axis=0).argmax()
    order = np.argsort(sort_keys[longer_axis][members], kind="stable")
    return np.array_split(members[order], min(n_parts, len(members)))
