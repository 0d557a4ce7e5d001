"""Divides labelled pixels into training and test pixels."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Mask
from .geometry import distances_to, patches, squares

BLOCK_IN_BUFFERS = 4  # smaller blocks would lose most test pixels to the buffer


class Split(NamedTuple):
    train: Mask
    test: Mask


def block_size_for(places: Indices, buffer: float) -> int:
    """Large beside the buffer, unless that leaves few blocks."""
    extent = int(np.ptp(places, axis=0).max()) + 1
    return max(min(int(BLOCK_IN_BUFFERS * max(buffer, 2)), extent // 4), 2)


def split_pixels(
    places: Indices,
    classes: Indices,
    method: str,
    fraction: float,
    count: int,
    buffer: float,
    block_size: int,
    seed: int,
) -> Split:
    """`count` pixels of each class (at most half of it) go to training, or if 0 that `fraction`."""
    generator = np.random.default_rng(seed)
    sizes = np.bincount(classes)
    quotas = np.minimum(count, sizes // 2) if count else np.rint(sizes * fraction).astype(np.int64)
    quotas = np.clip(quotas, 1, np.maximum(sizes - 1, 1))
    if method == "random":
        train = _at_most(np.ones(len(classes), bool), classes, quotas, generator)
        return Split(train, ~train & _beyond(buffer, places[train], places))
    if method == "blocks":
        groups = squares(places, block_size, generator.integers(block_size, size=2))
    else:
        groups = patches(places, classes)
    side = _choose_groups(groups, classes, quotas, generator)[groups]
    if method == "blocks":
        for index in np.argsort(sizes, kind="stable"):
            _bring_to_both_sides(side, classes == index, places, classes, quotas[index], buffer)
    train = _at_most(side, classes, quotas, generator) if count else side
    return Split(train, ~side & _beyond(buffer, places[train], places))


def _beyond(buffer: float, train: Indices, places: Indices) -> Mask:
    """Counted in rows or columns, whichever is more, so the straight distance is larger still."""
    return distances_to(train, places, np.inf) > buffer if buffer else np.ones(len(places), bool)


def _at_most(
    among: Mask, classes: Indices, quotas: Indices, generator: np.random.Generator
) -> Mask:
    chosen = np.zeros(len(classes), bool)
    for index, quota in enumerate(quotas):
        chosen[generator.permutation(np.flatnonzero(among & (classes == index)))[:quota]] = True
    return chosen


def _choose_groups(
    groups: Indices, classes: Indices, quotas: Indices, generator: np.random.Generator
) -> Mask:
    """Which groups train. The rarest class chooses first, as it has the fewest ways to."""
    trains, decided = np.zeros((2, groups.max() + 1), bool)
    for index in np.argsort(np.bincount(classes), kind="stable"):
        own, sizes = np.unique(groups[classes == index], return_counts=True)
        have, tested = sizes[trains[own]].sum(), (decided & ~trains)[own].any()
        free = generator.permutation(np.flatnonzero(~decided[own]))
        for turn, at in enumerate(free, 1):
            is_last_for_test = turn == len(free) and not tested
            if not have or (have + sizes[at] / 2 <= quotas[index] and not is_last_for_test):
                trains[own[at]], have = True, have + sizes[at]
            else:
                tested = True
        decided[own] = True
    return trains


def _bring_to_both_sides(
    side: Mask, members: Mask, places: Indices, classes: Indices, quota: int, buffer: float
) -> None:
    """Cuts a class across its length, where whole blocks leave it on one side only."""
    own = np.flatnonzero(members)
    reach = (
        np.abs(places - np.clip(places, places[own].min(axis=0), places[own].max(axis=0))).max(
            axis=1
        )
        <= buffer
    )
    if side[own].any() and (~side[own] & _beyond(buffer, places[side & reach], places[own])).any():
        return
    own = own[np.argsort(places[own, np.ptp(places[own], axis=0).argmax()], kind="stable")]
    while quota > 1 and not _beyond(buffer, places[own[:quota]], places[own[quota:]]).any():
        quota //= 2
    tests = own[quota:][_beyond(buffer, places[own[:quota]], places[own[quota:]])]
    changed = side.copy()
    changed[own] = False
    changed[reach] &= _beyond(buffer, places[tests], places[reach])
    changed[own[:quota]] = True
    if not len(tests) or not np.isin(classes[side], classes[changed]).all():
        changed = side | members  # it cannot be tested; at least it can be learnt
    side[:] = changed
