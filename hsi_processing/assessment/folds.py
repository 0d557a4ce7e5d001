"""Folds for cross-validation that keep neighbouring pixels together."""

import numpy as np

from ..core.arrays import Indices, Mask
from .geometry import squares

FOLDS = 5
SQUARE_SIZES = (12, 8, 5, 3, 2, 1)
VALIDATION_FOLDS = 16  # one of so many validates a network
VALIDATION_SQUARE = 3
MIN_TO_SPARE = 10  # a smaller class needs all its pixels for learning
MIN_VALIDATED = 30  # fewer pixels would stop training by chance


def spatial_folds(
    places: Indices, classes: Indices, seed: int, count: int = FOLDS, largest: int = SQUARE_SIZES[0]
) -> Indices:
    """Each pixel's fold. Folds are made of squares; a class that spans few gets smaller ones."""
    folds, loads = np.full(len(classes), -1), np.zeros(count)
    generator = np.random.default_rng(seed)
    lattice = squares(places, largest)
    fold_of_square = np.full(lattice.max() + 1, -1)
    for index in np.argsort(np.bincount(classes), kind="stable"):  # the rarest has fewest options
        members = np.flatnonzero(classes == index)
        for size in (largest, *(size for size in SQUARE_SIZES if size < largest)):
            own, groups = np.unique(
                lattice[members] if size == largest else squares(places[members], size),
                return_inverse=True,
            )
            if len(own) >= min(3, len(members)):
                break
        # Classes that share a square share its fold, so that all of a neighbourhood is held out.
        dealt = fold_of_square[own] if size == largest else np.full(len(own), -1)
        sizes = np.bincount(groups)
        own_loads = np.bincount(dealt[dealt >= 0], sizes[dealt >= 0], count) + loads / (
            loads.sum() + 1
        )
        for group in generator.permutation(np.flatnonzero(dealt < 0)):
            dealt[group] = own_loads.argmin()
            own_loads[dealt[group]] += sizes[group]
        if size == largest:
            fold_of_square[own] = dealt
        folds[members] = dealt[groups]
        loads += np.bincount(folds[members], minlength=count)
    return folds if len(np.unique(folds)) > 1 else np.arange(len(classes)) % count


def validation_pixels(places: Indices, classes: Indices, seed: int) -> Mask:
    """A few small squares to hold back from a network's training."""
    folds = spatial_folds(places, classes, seed, VALIDATION_FOLDS, VALIDATION_SQUARE)
    held, sizes = folds == seed % VALIDATION_FOLDS, np.bincount(classes)
    spared = (sizes >= MIN_TO_SPARE) & (
        np.bincount(classes[held], minlength=len(sizes)) <= sizes / 4
    )
    held &= spared[classes]
    return held if held.sum() >= MIN_VALIDATED else np.zeros_like(held)
