"""Predictions for examples from fits that never saw their neighbourhood."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..assessment.folds import spatial_folds
from ..assessment.geometry import distances_to
from ..core.arrays import Vector
from ..core.runtime import part_of_progress
from ..core.sampling import stratified_subsample
from ..core.targets import Examples, Targets
from .learner import Fit, Learner

BUFFERS = (3, 2, 1)  # pixels between a fold and its training pixels: the widest that can be had
MIN_KEPT = 0.5  # of the training pixels, which a buffer must leave
MAX_FOLD_PIXELS = 3000  # to train each fold on, for speed; it can only make the score lower


class HeldOut(NamedTuple):
    predicted: NDArray[Any]  # each example's class or values
    buffer: int  # in pixels, around each fold


def cross_validate(learner: Learner[Fit], examples: Examples[Targets]) -> HeldOut:
    """Fits the learner anew without each spatial fold. The examples must be prepared for it."""
    coordinates = examples.coordinates
    folds = spatial_folds(coordinates, examples.targets.strata, learner.seed)
    tests = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    gaps = np.array([distances_to(coordinates[test], coordinates, np.inf) for test in tests])
    buffer = _widest_buffer(gaps)
    parts = []
    for index, test in enumerate(tests):
        train = examples.subset(gaps[index] > buffer)
        chosen = stratified_subsample(
            train.targets.positions, train.targets.strata, MAX_FOLD_PIXELS, learner.seed
        )
        with part_of_progress(index, len(tests)):
            fit = learner.fit(train.subset(chosen))
        parts.append(fit.predict(examples.pixels[test]))
    original_order = np.argsort(np.concatenate(tests))
    return HeldOut(np.concatenate(parts)[original_order], buffer)


def _widest_buffer(gaps: Vector) -> int:
    """`gaps` is folds × examples: how far each example is from each fold."""

    def fewest_left(buffer: int) -> int:
        return int((gaps > buffer).sum(axis=1).min())

    affordable = [buffer for buffer in BUFFERS if fewest_left(buffer) >= MIN_KEPT * fewest_left(0)]
    return max(affordable, default=0)
