"""Squares to hold out in turn, so that validating is as hard as mapping the scene will be.

Their pixels lie as far from the other training pixels as the scene's do: nearest-neighbour distance
matching (Milà et al. 2022).
"""

from typing import NamedTuple

import numpy as np

from ..assessment.geometry import squares
from ..core.arrays import Indices
from ..numerics.distances import squared_distances

SIDES = (2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200)  # each about half as long again
MIN_SQUARES = 8  # with fewer, each would hold out too much of the training pixels
MIN_LEARNABLE = 0.85  # the share of pixels whose stratum must also occur outside their square
MAX_SCENE_PIXELS = 1000  # a median distance needs only a sample


class HeldOutSquares(NamedTuple):
    side: int  # in pixels
    groups: list[Indices]  # for each number of members, an array of squares × members


def matched_squares(
    coordinates: Indices, strata: Indices, scene_coordinates: Indices
) -> HeldOutSquares:
    """Groups training pixels into the smallest squares that match, or else the largest usable.

    Both sets of coordinates are pixels × (row, column). The scene's are spread all over it.
    """
    middle = coordinates.mean(axis=0)
    scene_sample = scene_coordinates[:: len(scene_coordinates) // MAX_SCENE_PIXELS + 1]
    train_points = (coordinates - middle).astype(np.float32)
    scene_points = (scene_sample - middle).astype(np.float32)
    scene_gap = np.median(squared_distances(scene_points, train_points).min(axis=1))
    between_train = squared_distances(train_points, train_points)

    side = 1
    square_of = squares(coordinates, side)
    for larger_side in SIDES:
        in_same_square = square_of[:, None] == square_of
        held_out_gaps = np.where(in_same_square, np.inf, between_train).min(axis=1)
        if np.median(held_out_gaps) >= scene_gap:
            break
        larger_squares = squares(coordinates, larger_side)
        if not _leaves_enough_to_learn(larger_squares, strata):
            break
        side = larger_side
        square_of = larger_squares
    return HeldOutSquares(side, _members_by_size(square_of))


def _leaves_enough_to_learn(square_of: Indices, strata: Indices) -> bool:
    n_squares = square_of.max() + 1
    n_strata = strata.max() + 1
    occurring_pairs = np.unique(square_of * n_strata + strata)
    squares_per_stratum = np.bincount(occurring_pairs % n_strata)
    is_learnable = squares_per_stratum[strata] > 1
    return bool(n_squares >= MIN_SQUARES and is_learnable.mean() >= MIN_LEARNABLE)


def _members_by_size(square_of: Indices) -> list[Indices]:
    """Stacks squares with equally many pixels, so that they can be solved in one call."""
    order = np.argsort(square_of, kind="stable")
    sizes = np.bincount(square_of)[square_of[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
