"""Where a new label would help most: active learning, for a person with a map."""

from typing import NamedTuple

import numpy as np

from ..assessment.geometry import distances_to
from ..clustering.kmeans import lloyd
from ..clustering.seeding import kmeans_plus_plus
from ..core.arrays import Indices, Pixels, Vector, union
from ..core.scene import Scene
from ..core.targets import coordinates_of
from ..features.views import Bases
from ..numerics.distances import squared_distances

RADIUS = 2  # pixels; a place is judged by the square of 5 × 5 around it
CLEARANCE = 3  # pixels from a label, so that a new one is a patch of its own
# A place's worth is the product of its doubt and its evenness, each from 0 to 1, to these powers.
DOUBT_POWER = 3
EVENNESS_POWER = 2
WORTH_POWER = 0.25  # how far worth may pull the choice from the middle of its kind of ground
MIN_WORTH = 1e-12


class Suggestions(NamedTuple):
    """Best first."""

    positions: Indices
    probabilities: Pixels  # places × classes


def candidates_among(positions: Indices, labelled: Indices, scene_width: int) -> Indices:
    """Those positions that are clear of the labelled ones."""
    coordinates = coordinates_of(positions, scene_width)
    gaps = distances_to(coordinates_of(labelled, scene_width), coordinates, norm=np.inf)
    return positions[gaps > CLEARANCE]


def squares_around(positions: Indices, radius: int, shape: tuple[int, int]) -> Indices:
    """A row of positions for each of these, with −1 outside a scene of that shape."""
    height, width = shape
    steps = np.arange(-radius, radius + 1)
    rows, columns = np.divmod(positions[:, None, None], width)
    rows, columns = rows + steps[:, None], columns + steps
    is_inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    return np.where(is_inside, rows * width + columns, -1).reshape(len(positions), -1)


def evenness(scene: Scene, bases: Bases, positions: Indices) -> Vector:
    """From 0 to 1: the share of these places whose surroundings vary more than each one's."""
    windows = squares_around(positions, RADIUS, scene.shape)
    sample = scene.through(bases.guide_projection()).at(union([windows[windows >= 0]]))
    found = np.minimum(np.searchsorted(sample.positions, windows), len(sample.positions) - 1)
    is_valid = sample.positions[found] == windows
    variances = sample.pixels[found].var(axis=1, where=is_valid[:, :, None]).sum(axis=1)
    # A window that is partly nodata shows a person less.
    roughness = (variances + np.finfo(np.float32).eps) / is_valid.mean(axis=1) ** 2
    return 1 - np.searchsorted(np.sort(roughness), roughness) / len(roughness)


def suggest(
    candidates: Suggestions, features: Pixels, even: Vector, count: int, scene_width: int, seed: int
) -> Suggestions:
    """One typical place for each kind of doubtful ground, which k-means on `features` finds."""
    runner_up, best = np.sort(candidates.probabilities, axis=1)[:, -2:].T
    doubt = 1 - (best - runner_up)
    worth = np.maximum(doubt**DOUBT_POWER * even**EVENNESS_POWER, MIN_WORTH).astype(np.float32)
    points = features - features.mean(axis=0)
    n_kinds = min(count, len(points))
    start = kmeans_plus_plus(points, n_kinds, np.random.default_rng(seed), worth)
    squares = squared_distances(points, lloyd(points, start, worth).centres)
    worth_by_kind = np.bincount(squares.argmin(axis=1), worth, minlength=n_kinds)
    costs = (np.sqrt(squares) + MIN_WORTH) / worth[:, None] ** WORTH_POWER

    coordinates = coordinates_of(candidates.positions, scene_width)
    is_free = np.ones(len(points), bool)
    chosen = []
    for kind in np.argsort(-worth_by_kind, kind="stable"):
        if is_free.any():
            chosen.append(np.where(is_free, costs[:, kind], np.inf).argmin())
            is_free &= np.abs(coordinates - coordinates[chosen[-1]]).max(axis=1) > 2 * RADIUS
    return Suggestions(candidates.positions[chosen], candidates.probabilities[chosen])
