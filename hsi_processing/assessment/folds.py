"""Folds for cross-validation that keep neighbouring pixels together."""

import numpy as np

from ..methods.stage import Indices
from .geometry import squares

FOLDS = 5
SQUARE_SIZES = (12, 8, 5, 3, 2, 1)


def spatial_folds(places: Indices, classes: Indices, seed: int, count: int = FOLDS) -> Indices:
    """Each pixel's fold. Folds are made of the largest squares that leave each class several."""
    folds = np.zeros(len(classes), np.int64)
    random = np.random.default_rng(seed)
    loads = np.zeros(count)
    for index in np.unique(classes):
        members = np.flatnonzero(classes == index)
        for size in SQUARE_SIZES:
            groups = squares(places[members], size)
            sizes = np.bincount(groups)
            if len(sizes) >= min(count, len(members)):
                break
        order = random.permutation(len(sizes))
        # Dealt out in turn, starting with the emptiest fold.
        dealt = np.argsort(loads, kind="stable")[np.argsort(order) % count]
        folds[members] = dealt[groups]
        loads += np.bincount(folds[members], minlength=count)
    return folds
