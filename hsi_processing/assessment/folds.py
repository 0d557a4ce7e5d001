"""Folds for cross-validation that keep neighbouring pixels together."""

import numpy as np

from ..core.arrays import Indices, Mask, Vector
from .geometry import cut_across, squares

FOLDS = 5  # the usual number: each fit has four fifths of the pixels
MIN_PATCH_FOLDS = 3  # with two, each would learn from only half of the labels
SQUARE_SIZES = (12, 8, 5, 3, 2, 1)  # pixels a side, tried in turn until a class spans enough
MIN_SQUARES = 3  # for each class, so that most of it is left to train on when one is held out
VALIDATION_FOLDS = 16  # one of so many validates a network
VALIDATION_SQUARE = 3  # pixels a side; small, so that so few pixels still come from many fields
MIN_TO_SPARE = 10  # a smaller class needs all its pixels for training
MAX_HELD_SHARE = 0.25  # a class that would lose more of its pixels keeps them all
MIN_VALIDATED = 30  # fewer pixels would stop training by chance
NO_FOLD = -1


def patch_folds(patches: Indices, classes: Indices) -> Indices:
    """Each pixel's fold, with every patch whole. A class of one patch is in NO_FOLD.

    Each class's patches are dealt out in turn, the largest first, so that every fold leaves all
    classes about equally well learnt.
    """
    _, firsts, patches, sizes = np.unique(
        patches, return_index=True, return_inverse=True, return_counts=True
    )
    patch_classes = classes[firsts]
    n_patches = np.bincount(patch_classes)
    folds = np.full(len(sizes), NO_FOLD)
    order = np.lexsort((-sizes, patch_classes))
    order = order[n_patches[patch_classes[order]] > 1]
    if len(order):
        n_folds = int(np.clip(np.median(n_patches[n_patches > 1]), MIN_PATCH_FOLDS, FOLDS))
        folds[order] = np.arange(len(order)) % n_folds
    return folds[patches]


def even_folds(groups: Indices, n_folds: int) -> Indices:
    """Each member's fold. Whole groups go to the emptiest fold, the largest first."""
    sizes = np.bincount(groups)
    loads = np.zeros(n_folds, np.int64)
    folds = np.empty(len(sizes), np.int64)
    for group in np.argsort(-sizes, kind="stable"):
        folds[group] = loads.argmin()
        loads[folds[group]] += sizes[group]
    return folds[groups]


def region_folds(coordinates: Indices) -> Indices:
    """Each pixel's fold: one of six compact regions, three along the labels and two across."""
    folds = np.empty(len(coordinates), np.int64)
    thirds = cut_across(coordinates, np.arange(len(coordinates)), 3, coordinates.T)
    sixths = [half for third in thirds for half in cut_across(coordinates, third, 2, coordinates.T)]
    for fold, members in enumerate(sixths):
        folds[members] = fold
    return folds


def spatial_folds(
    coordinates: Indices,
    classes: Indices,
    seed: int,
    n_folds: int = FOLDS,
    square_size: int = SQUARE_SIZES[0],
) -> Indices:
    """Each pixel's fold, from its row and column (n_pixels × 2) and its class.

    Folds are made of squares of `square_size`. A class that spans few gets smaller ones.
    """
    generator = np.random.default_rng(seed)
    folds = np.full(len(classes), NO_FOLD)
    fold_sizes = np.zeros(n_folds)
    lattice = squares(coordinates, square_size)
    # Classes that share a square share its fold, so that all of a neighbourhood is held out.
    fold_of_square = np.full(lattice.max() + 1, NO_FOLD)
    for index in np.argsort(np.bincount(classes), kind="stable"):  # the rarest has fewest options
        members = np.flatnonzero(classes == index)
        own_squares, groups = np.unique(lattice[members], return_inverse=True)
        n_needed = min(MIN_SQUARES, len(members))
        if len(own_squares) >= n_needed or square_size == 1:
            fold_of_group = _deal(groups, fold_of_square[own_squares], fold_sizes, generator)
            fold_of_square[own_squares] = fold_of_group
        else:
            groups = _smaller_squares(coordinates[members], square_size, n_needed)
            undealt = np.full(groups.max() + 1, NO_FOLD)
            fold_of_group = _deal(groups, undealt, fold_sizes, generator)
        folds[members] = fold_of_group[groups]
        fold_sizes += np.bincount(folds[members], minlength=n_folds)
    if len(np.unique(folds)) > 1:
        return folds
    return np.arange(len(classes)) % n_folds


def _smaller_squares(coordinates: Indices, too_large: int, n_needed: int) -> Indices:
    """Each pixel's square, at the largest smaller size that gives `n_needed` squares."""
    for size in SQUARE_SIZES:
        if size < too_large:
            groups = squares(coordinates, size)
            if groups.max() + 1 >= n_needed:
                break
    return groups


def _deal(
    groups: Indices, known_folds: Indices, fold_sizes: Vector, generator: np.random.Generator
) -> Indices:
    """The fold of each group of one class's pixels. `groups` has each pixel's group.

    A group whose fold is not yet known goes to the fold that has least of the class.
    """
    folds = known_folds.copy()
    group_sizes = np.bincount(groups)
    is_known = folds != NO_FOLD
    tie_breaks = fold_sizes / (fold_sizes.sum() + 1)  # each less than one pixel
    loads = tie_breaks + np.bincount(
        folds[is_known], weights=group_sizes[is_known], minlength=len(fold_sizes)
    )
    for group in generator.permutation(np.flatnonzero(~is_known)):
        folds[group] = loads.argmin()
        loads[folds[group]] += group_sizes[group]
    return folds


def validation_pixels(coordinates: Indices, classes: Indices, seed: int) -> Mask:
    """Which pixels to hold back from a network's training: a few small squares, or none."""
    folds = spatial_folds(coordinates, classes, seed, VALIDATION_FOLDS, VALIDATION_SQUARE)
    held = folds == seed % VALIDATION_FOLDS
    class_sizes = np.bincount(classes)
    n_held = np.bincount(classes[held], minlength=len(class_sizes))
    can_spare = (class_sizes >= MIN_TO_SPARE) & (n_held <= MAX_HELD_SHARE * class_sizes)
    held &= can_spare[classes]
    return held if held.sum() >= MIN_VALIDATED else np.zeros_like(held)
