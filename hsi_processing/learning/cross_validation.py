"""Predictions for examples from fits that never saw their patch, or their region."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..assessment.folds import FOLDS, NO_FOLD, even_folds, patch_folds, region_folds
from ..assessment.geometry import distances_to
from ..core.arrays import Indices, Mask, Vector
from ..core.runtime import part_of_progress
from ..core.targets import Examples, Targets
from .held_out import held_out_groups
from .learner import Fit, Learner

BUFFERS = (3, 2, 1)  # pixels between a fold and its training pixels: the widest that can be had
MIN_KEPT = 0.5  # of the training pixels, which a buffer must leave
MAX_FOLD_PIXELS = 1500  # to train each fold on, for speed; it can only make the score lower
MIN_GAP = 2  # pixels; a sensor's blur alone makes next neighbours alike
FEW_PLOTS, FOLDS_OF_FEW = 100, 10  # with few plots, a fifth fewer make a model much worse


class Folds(NamedTuple):
    trains: list[Mask]
    tests: list[Indices]  # without the pixels whose stratum the fold could not have learnt
    buffer: int  # in pixels, around each fold

    @property
    def tested(self) -> Indices:
        """The examples in any fold, ascending."""
        return np.sort(np.concatenate([np.empty(0, np.int64), *self.tests]))


def plan_folds(examples: Examples[Targets]) -> Folds:
    """Folds of whole patches or, where the targets are wall to wall, of compact regions."""
    coordinates = examples.coordinates
    strata = examples.targets.strata
    if examples.patches is None:
        folds = region_folds(coordinates)
    else:
        folds = patch_folds(examples.patches, strata)
    held = [folds == fold for fold in np.unique(folds[folds != NO_FOLD])]
    if not held:
        return Folds(trains=[], tests=[], buffer=0)
    gaps = np.array([distances_to(coordinates[fold], coordinates, np.inf) for fold in held])
    buffer = _widest_buffer(gaps)
    planned = Folds(trains=[], tests=[], buffer=buffer)
    for fold, train in zip(held, gaps > buffer, strict=True):
        test = np.flatnonzero(fold & np.isin(strata, strata[train]))
        if len(test):
            planned.trains.append(train)
            planned.tests.append(test)
    return planned


def plan_plot_folds(examples: Examples[Targets], sites: Indices, gap: float) -> Folds:
    """Folds of whole sites, which lie about `gap` from the rest, as the mapped pixels do."""
    _, firsts, sites = np.unique(sites, return_index=True, return_inverse=True)
    groups = held_out_groups(examples.subset(firsts), max(gap, MIN_GAP))[sites]
    folds = even_folds(groups, FOLDS_OF_FEW if len(examples) < FEW_PLOTS else FOLDS)
    held = [folds == fold for fold in np.unique(folds)]
    return Folds([~fold for fold in held], [np.flatnonzero(fold) for fold in held], buffer=0)


def cross_validate(
    learner: Learner[Fit], examples: Examples[Targets], folds: Folds
) -> NDArray[Any]:
    """The classes or values of `folds.tested`, with the whole fit made anew without each fold.

    The examples must be prepared for the learner.
    """
    parts = []
    for index, (train, test) in enumerate(zip(folds.trains, folds.tests, strict=True)):
        with part_of_progress(index, len(folds.tests)):
            fit = learner.fit(examples.subset(train).thinned(MAX_FOLD_PIXELS, learner.seed))
        parts.append(fit.predict(examples.pixels[test]))
    return np.concatenate(parts)[np.argsort(np.concatenate(folds.tests))]


def _widest_buffer(gaps: Vector) -> int:
    """`gaps` is folds × examples: how far each example is from each fold."""

    def fewest_left(buffer: int) -> int:
        return int((gaps > buffer).sum(axis=1).min())

    affordable = [buffer for buffer in BUFFERS if fewest_left(buffer) >= MIN_KEPT * fewest_left(0)]
    return max(affordable, default=0)
