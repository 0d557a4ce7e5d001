"""Groups of training pixels to hold out in turn, so that validating is as hard as mapping."""

import numpy as np

from ..assessment.geometry import distances_to, squares
from ..core.arrays import Indices
from ..core.targets import Examples, Targets
from ..numerics.distances import squared_distances

SIDES = (2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200)  # each about half as long again
MIN_SQUARES = 8  # with fewer, each would hold out too much of the training pixels
MAX_SCENE_PIXELS = 1000  # a median distance needs only a sample


def typical_gap(coordinates: Indices, unlabelled: Indices) -> float:
    """The median distance from the pixels to be mapped to the training pixels."""
    if not len(unlabelled):
        return 1.0
    sample = unlabelled[:: len(unlabelled) // MAX_SCENE_PIXELS + 1]
    return float(np.median(distances_to(coordinates, sample)))


def held_out_groups(examples: Examples[Targets], gap: float) -> Indices:
    """Each pixel's group, from 0: a square, just large enough to lie `gap` from the other groups.

    That is nearest-neighbour distance matching (Milà et al. 2022). A patch that would fit in a
    square is never cut, and where no square is large enough, the groups are the patches.
    """
    coordinates = examples.coordinates
    points = (coordinates - coordinates.mean(axis=0)).astype(np.float32)
    between = squared_distances(points, points)
    patches = None
    if examples.patches is not None:
        patches = np.unique(examples.patches, return_inverse=True)[1]
    groups = np.arange(len(coordinates))
    for side in SIDES:
        nearest = np.where(groups[:, None] == groups, np.inf, between).min(axis=1)
        if np.rint(np.median(nearest)) >= gap**2:
            return groups
        larger = squares(
            coordinates if patches is None else _gathered(coordinates, patches, side), side
        )
        if larger.max() + 1 < MIN_SQUARES:
            break
        groups = larger
    return groups if patches is None else patches


def _gathered(coordinates: Indices, patches: Indices, side: int) -> Indices:
    """With all the pixels of a patch at its middle, if it fits in a square of that side."""
    low = np.full((patches.max() + 1, 2), coordinates.max())
    high = np.zeros_like(low)
    np.minimum.at(low, patches, coordinates)
    np.maximum.at(high, patches, coordinates)
    fits = (high - low).max(axis=1) < side
    return np.where(fits[patches, None], ((low + high) // 2)[patches], coordinates)


def members_by_size(groups: Indices) -> list[Indices]:
    """For each size of group, an array of groups × members, so that they are solved in one call."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
