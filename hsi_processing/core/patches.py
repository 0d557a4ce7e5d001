"""Patches: labelled pixels of one class that touch. A patch is a field, a polygon or a crown.

`coordinates` is always n_pixels × 2, of row and column, in row order.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Indices
from .graphs import components

ROW_STRIDE = 2**31  # wider than any raster, so that row × this + column sorts in row order
WALL_TO_WALL = 0.5  # of the patches' edges; with more against other labels, classes run together
MIN_WALL_TO_WALL = 300  # pixels; fewer are some small polygons that happen to touch


def keys_of(coordinates: Indices) -> Indices:
    """One number for each row and column."""
    return coordinates[:, 0].astype(np.int64) * ROW_STRIDE + coordinates[:, 1]


def find_patches(coordinates: Indices, classes: Indices) -> Indices:
    """The number of each pixel's patch, from 0. Pixels that share a corner touch."""
    # Runs along the rows are joined, and not pixels, because they are far fewer.
    keys = keys_of(coordinates)
    is_start = np.ones(len(keys), bool)
    is_start[1:] = (np.diff(keys) != 1) | (np.diff(classes) != 0)
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=len(keys))
    return np.repeat(join_runs(keys[starts], lengths, classes[starts]), lengths)


def join_runs(first_keys: Indices, lengths: Indices, classes: Indices) -> Indices:
    """The patch of each of some runs along the rows, which are in row order."""
    n_runs = len(lengths)
    last_keys = first_keys + lengths - 1
    first_below = np.searchsorted(last_keys, first_keys + ROW_STRIDE - 1)
    n_below = np.searchsorted(first_keys, last_keys + ROW_STRIDE + 1, side="right") - first_below
    upper = np.repeat(np.arange(n_runs), n_below)
    lower = np.arange(len(upper)) + np.repeat(first_below - (n_below.cumsum() - n_below), n_below)
    same = classes[upper] == classes[lower]
    return components(upper[same], lower[same], n_runs)


def fields_of(coordinates: Indices, classes: Indices) -> Indices | None:
    """Each pixel's patch, or None where labels are wall to wall, so that patches are no fields."""
    return None if is_wall_to_wall(coordinates, classes) else find_patches(coordinates, classes)


def is_wall_to_wall(coordinates: Indices, classes: Indices) -> bool:
    """Whether the labels are a map, in which a patch may be a whole class and not a field."""
    if len(classes) < MIN_WALL_TO_WALL:
        return False
    n_against_labels = n_against_nothing = 0
    for along in (1, 0):
        order = slice(None) if along else np.argsort(coordinates[:, 1], kind="stable")
        steps = np.diff(coordinates[order], axis=0)
        same_line = steps[:, 1 - along] == 0
        touches = same_line & (steps[:, along] == 1)
        n_against_labels += int((touches & (np.diff(classes[order]) != 0)).sum())
        n_against_nothing += int((same_line & ~touches).sum())
    return are_mostly_shared(n_against_labels, n_against_nothing)


def are_mostly_shared(n_against_labels: int, n_against_nothing: int) -> bool:
    """Of the edges of patches."""
    return bool(n_against_labels > WALL_TO_WALL * (n_against_labels + n_against_nothing))


def count_edges(classes: NDArray[Any]) -> Indices:
    """Those two counts, in an image with −1 for no class. Its outer edges count for neither."""
    counts = np.zeros(2, np.int64)
    for image in (classes, classes.T):
        has_class = image >= 0
        touches = has_class[1:] & has_class[:-1]
        n_runs = np.count_nonzero(has_class) - np.count_nonzero(touches)
        n_gaps = n_runs - np.count_nonzero(has_class.any(axis=0))
        counts += np.count_nonzero(touches & (image[1:] != image[:-1])), n_gaps
    return counts
