"""Divides labelled pixels into training and test pixels.

`coordinates` is always n_pixels × 2, of row and column. A test pixel lies more than `buffer` pixels
from every training pixel. A class's quota is the number of its pixels that should go to training.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Mask
from ..core.patches import find_patches
from .geometry import MIN_BUFFER, distances_to, regions, squares

BLOCK_IN_BUFFERS = 4  # smaller blocks would lose most test pixels to the buffer
MIN_BLOCKS_ACROSS = 4  # the labels' extent; with fewer, little is left to choose at random
REGION_HALVINGS = 3  # eight regions: each is far larger than a field, yet there is a choice
MIN_BLOCK_SIZE = 2  # blocks of one pixel would be a random split


class Split(NamedTuple):
    train: Mask
    test: Mask


def block_size_for(coordinates: Indices, buffer: float) -> int:
    """The side of a block in pixels: large beside the buffer, unless that leaves few blocks."""
    extent = int(np.ptp(coordinates, axis=0).max()) + 1
    wanted = int(BLOCK_IN_BUFFERS * max(buffer, MIN_BUFFER))
    return max(min(wanted, extent // MIN_BLOCKS_ACROSS), MIN_BLOCK_SIZE)


def split_pixels(
    coordinates: Indices,
    classes: Indices,
    method: str,
    fraction: float,
    count: int,
    buffer: float,
    block_size: int,
    seed: int,
    patches: Indices | None = None,
) -> Split:
    """Splits by "random" pixels, square "blocks", "polygons" (patches) or large "regions".

    `count` pixels of each class (at most half of it) go to training, or if 0 that `fraction`.
    Without `patches`, pixels of a class that touch are one.
    """
    generator = np.random.default_rng(seed)
    class_sizes = np.bincount(classes)
    quotas = quotas_of(class_sizes, fraction, count)
    if method == "random":
        train = _draw(np.ones(len(classes), bool), classes, quotas, generator)
        return Split(train, ~train & _beyond(buffer, coordinates[train], coordinates))
    if method == "blocks":
        groups = squares(coordinates, block_size, shift=generator.integers(block_size, size=2))
    elif method == "regions":
        (groups,) = regions(coordinates, (REGION_HALVINGS,))
    else:
        groups = find_patches(coordinates, classes) if patches is None else patches
    train_side = training_groups(groups, classes, quotas, generator)[groups]
    if method == "blocks":
        for index in np.argsort(class_sizes, kind="stable"):
            train_side = _with_class_on_both_sides(
                train_side, classes == index, coordinates, classes, quotas[index], buffer
            )
    train = _draw(train_side, classes, quotas, generator) if count else train_side
    return Split(train, ~train_side & _beyond(buffer, coordinates[train], coordinates))


def quotas_of(class_sizes: Indices, fraction: float, count: int) -> Indices:
    """Each class's quota: at least one pixel, and not all of a class that has more."""
    if count:
        quotas = np.minimum(count, class_sizes // 2)
    else:
        quotas = np.rint(class_sizes * fraction).astype(np.int64)
    return np.clip(quotas, 1, np.maximum(class_sizes - 1, 1))


def _beyond(buffer: float, others: Indices, coordinates: Indices) -> Mask:
    """Which of `coordinates` lie more than `buffer` rows or columns from all of the `others`."""
    if not buffer:
        return np.ones(len(coordinates), bool)
    return distances_to(others, coordinates, norm=np.inf) > buffer


def _draw(among: Mask, classes: Indices, quotas: Indices, generator: np.random.Generator) -> Mask:
    """Chooses each class's quota at random from `among`, or all that it has there."""
    chosen = np.zeros(len(classes), bool)
    for index, quota in enumerate(quotas):
        candidates = np.flatnonzero(among & (classes == index))
        chosen[generator.permutation(candidates)[:quota]] = True
    return chosen


def training_groups(
    groups: Indices, classes: Indices, quotas: Indices, generator: np.random.Generator
) -> Mask:
    """Which groups of pixels go to training. The rarest class chooses first, having fewest."""
    is_train = np.zeros(groups.max() + 1, bool)
    is_decided = np.zeros_like(is_train)
    for index in np.argsort(np.bincount(classes), kind="stable"):
        own_groups, sizes = np.unique(groups[classes == index], return_counts=True)
        n_train = sizes[is_train[own_groups]].sum()
        has_test = (is_decided & ~is_train)[own_groups].any()
        undecided = generator.permutation(np.flatnonzero(~is_decided[own_groups]))
        for choice in undecided:
            nears_quota = n_train + sizes[choice] / 2 <= quotas[index]
            is_needed_for_test = choice == undecided[-1] and not has_test
            if not n_train or (nears_quota and not is_needed_for_test):
                is_train[own_groups[choice]] = True
                n_train += sizes[choice]
            else:
                has_test = True
        is_decided[own_groups] = True
    return is_train


def _with_class_on_both_sides(
    train_side: Mask,
    in_class: Mask,
    coordinates: Indices,
    classes: Indices,
    quota: int,
    buffer: float,
) -> Mask:
    """`train_side`, changed if whole blocks leave a class with no training or no test pixel."""
    members = np.flatnonzero(in_class)
    nearby = _near_bounds(coordinates, coordinates[members], buffer)
    if train_side[members].any():
        is_clear = _beyond(buffer, coordinates[train_side & nearby], coordinates[members])
        if (is_clear & ~train_side[members]).any():
            return train_side
    train, test = _cut_across(members, coordinates, quota, buffer)
    changed = train_side & ~in_class
    changed[nearby] &= _beyond(buffer, coordinates[test], coordinates[nearby])
    changed[train] = True
    if len(test) and np.isin(classes[train_side], classes[changed]).all():
        return changed
    # It cannot be tested, or only by taking another class out of training. It can still be learnt.
    return train_side | in_class


def _near_bounds(coordinates: Indices, others: Indices, buffer: float) -> Mask:
    """Which of `coordinates` lie within `buffer` of the bounding box of the `others`."""
    nearest = np.clip(coordinates, others.min(axis=0), others.max(axis=0))
    return np.abs(coordinates - nearest).max(axis=1) <= buffer


def _cut_across(
    members: Indices, coordinates: Indices, quota: int, buffer: float
) -> tuple[Indices, Indices]:
    """Cuts some pixels across their length, into the indexes of training and of test pixels.

    The quota is halved until some test pixel lies beyond the buffer, if any can.
    """
    longer_axis = np.ptp(coordinates[members], axis=0).argmax()
    members = members[np.argsort(coordinates[members, longer_axis], kind="stable")]
    while True:
        train, rest = np.split(members, [quota])
        test = rest[_beyond(buffer, coordinates[train], coordinates[rest])]
        if len(test) or quota <= 1:
            return train, test
        quota //= 2
