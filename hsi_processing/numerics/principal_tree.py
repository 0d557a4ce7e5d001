"""A k-d tree on the principal axes of its points, which stays quick with many features.

Spectra spread along few directions. So most leaves are ruled out by their bounding box, and most
others after the first few axes. Distances are sums of squared differences, which large offsets
cannot spoil.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels, Vector
from .eigen import principal_axes
from .jit import kernel

LEAF_SIZE = 64  # points in a leaf: one for each bit of a word
SWEEP_AXES = 4  # axes that one sweep over a leaf adds to its distances; `_closer` spells them out
BOX_AXES = 12  # leading axes that split and bound the leaves; later ones hold little variance
GROUP_SIZE = 16  # queries that visit a leaf together, while it is in the cache

# A de Bruijn sequence: shifted left by 0 to 63 bits, it has other top six bits each time.
DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)
TOP_SIX_BITS = np.uint64(64 - 6)  # the shift to the right that leaves them
SHIFT_BY_TOP_BITS = np.argsort(
    (DE_BRUIJN << np.arange(64, dtype=np.uint64)) >> TOP_SIX_BITS
).astype(np.uint8)


class PrincipalTree:
    """The search behind `NeighbourIndex`, which checks the arguments.

    The axes are those of `sample`: some of the points, less `centre`. Values are measured from
    `centre` in multiples of `unit`, and clipped at `farthest` of those.
    """

    def __init__(
        self,
        points: Pixels,
        sample: NDArray[np.float64],
        centre: Vector,
        unit: float,
        farthest: float,
    ) -> None:
        self._centre = centre
        self._unit = unit
        self._farthest = farthest
        n_features = points.shape[1]
        n_axes = math.ceil(n_features / SWEEP_AXES) * SWEEP_AXES  # padded with axes of zeros
        _, axes = principal_axes(sample.T @ sample)
        self._axes = np.zeros((n_features, n_axes), np.float32)
        self._axes[:, :n_features] = axes

        rotated = self._rotated(points)
        self._order, self._split_axes, self._split_values = _partition(rotated[:, :BOX_AXES])
        self._leaves, self._boxes = _fill_leaves(rotated, self._order)

    def nearest(self, queries: Pixels, count: int) -> tuple[Indices, Pixels]:
        rotated = self._rotated(queries)
        homes = _home_leaves(rotated, self._split_axes, self._split_values)
        by_home = np.argsort(homes)
        indices = np.zeros((len(queries), count), np.int64)
        distances = np.full((len(queries), count), np.inf, np.float32)
        _search(rotated, homes, by_home, self._leaves, self._boxes, self._order, indices, distances)
        return indices, distances

    def _rotated(self, pixels: Pixels) -> Pixels:
        """Pixels on the tree's axes: n_pixels × n_axes."""
        rotated = np.zeros((len(pixels), self._axes.shape[1]), np.float32)
        pixels = np.require(pixels, np.float32, ["C", "W"])  # one layout, so one compilation
        _rotate(pixels, self._centre, 1 / self._unit, self._farthest, self._axes, rotated)
        return rotated


def _partition(points: Pixels) -> tuple[Indices, Indices, Pixels]:
    """The points' order in the leaves, and the axis and value of the split before each leaf.

    Splits fall at powers of two, so the bits of a leaf's number are its path from the root.
    """
    n_leaves = math.ceil(len(points) / LEAF_SIZE)
    order = np.arange(len(points), dtype=np.int64)
    split_axes = np.zeros(n_leaves, np.int64)
    split_values = np.zeros(n_leaves, np.float32)
    for level in reversed(range((n_leaves - 1).bit_length())):
        half = 1 << level  # leaves on either side of a split
        for leaf in range(half, n_leaves, 2 * half):
            members = order[(leaf - half) * LEAF_SIZE : (leaf + half) * LEAF_SIZE]
            values = points[members]
            axis = values.var(axis=0, dtype=np.float64).argmax()
            members[:] = members[np.argsort(values[:, axis], kind="stable")]
            split_axes[leaf] = axis
            split_values[leaf] = points[order[leaf * LEAF_SIZE], axis]
    return order, split_axes, split_values


def _fill_leaves(points: Pixels, order: Indices) -> tuple[Pixels, Pixels]:
    """The leaves (n_leaves × n_axes × LEAF_SIZE) and their boxes ((low, high) × axes × n_leaves).

    Spare slots of the last leaf lie infinitely far away.
    """
    n_points, n_axes = points.shape
    n_leaves = math.ceil(n_points / LEAF_SIZE)
    leaves = np.full((n_leaves, n_axes, LEAF_SIZE), np.inf, np.float32)
    boxes = np.empty((2, min(n_axes, BOX_AXES), n_leaves), np.float32)
    for leaf in range(n_leaves):
        members = points[order[leaf * LEAF_SIZE : (leaf + 1) * LEAF_SIZE]].T
        leaves[leaf, :, : members.shape[1]] = members
        boxes[0, :, leaf] = members[:BOX_AXES].min(axis=1)
        boxes[1, :, leaf] = members[:BOX_AXES].max(axis=1)
    return leaves, boxes


@kernel(fastmath={"contract"})
def _rotate(
    pixels: Pixels, centre: Vector, scale: float, farthest: float, axes: Pixels, rotated: Pixels
) -> None:
    """Adds (pixels − centre) × scale @ axes to `rotated`. Unlike BLAS, alike in any batch."""
    for pixel in range(len(pixels)):
        for feature in range(len(centre)):
            centred = (pixels[pixel, feature] - centre[feature]) * scale
            value = np.float32(min(max(centred, -farthest), farthest))
            for axis in range(axes.shape[1]):
                rotated[pixel, axis] += value * axes[feature, axis]


@kernel
def _home_leaves(queries: Pixels, split_axes: Indices, split_values: Pixels) -> Indices:
    """The leaf that each query falls into."""
    n_leaves = len(split_values)
    homes = np.zeros(len(queries), np.int64)
    half = 1
    while 2 * half < n_leaves:
        half *= 2
    while half:
        for query in range(len(queries)):
            right = homes[query] + half
            if right < n_leaves:
                goes_right = queries[query, split_axes[right]] >= split_values[right]
                homes[query] = right if goes_right else homes[query]
        half //= 2
    return homes


@kernel(fastmath={"contract"})
def _search(
    queries: Pixels,
    homes: Indices,
    by_home: Indices,
    leaves: Pixels,
    boxes: Pixels,
    order: Indices,
    indices: Indices,
    distances: Pixels,
) -> None:
    """Fills `indices` and the squared `distances` (n_queries × count), which start infinite."""
    last = indices.shape[1] - 1
    bounds = np.empty((GROUP_SIZE, len(leaves)), np.float32)
    sums = np.empty(LEAF_SIZE, np.float32)
    start = 0
    while start < len(by_home):
        # The next group: queries with the same home.
        home = homes[by_home[start]]
        max_size = min(GROUP_SIZE, len(by_home) - start)
        size = 1
        while size < max_size and homes[by_home[start + size]] == home:
            size += 1
        for member in range(size):
            _box_distances(queries, by_home[start + member], boxes, bounds, member)
        for step in range(2 * len(leaves)):
            leaf = home ^ step  # home, then its sibling, then ever more distant relatives
            if leaf >= len(leaves):
                continue
            for member in range(size):
                query = by_home[start + member]
                if bounds[member, leaf] >= distances[query, last]:
                    continue
                closer = _closer(queries, query, leaves, leaf, distances[query, last], sums)
                while closer:
                    slot = _lowest_set_bit(closer)
                    closer &= closer - np.uint64(1)  # clears that bit
                    distance = sums[slot]
                    if distance < distances[query, last]:
                        # An insertion sort, in which the earlier of two ties stays ahead.
                        rank = last
                        while rank > 0 and distances[query, rank - 1] > distance:
                            distances[query, rank] = distances[query, rank - 1]
                            indices[query, rank] = indices[query, rank - 1]
                            rank -= 1
                        distances[query, rank] = distance
                        indices[query, rank] = order[leaf * LEAF_SIZE + np.int64(slot)]
        start += size


@kernel(inline="always")
def _lowest_set_bit(word: np.uint64) -> np.uint8:
    """The position of the lowest 1 in a word that is not 0, found without a loop."""
    lowest = word & (~word + np.uint64(1))
    return SHIFT_BY_TOP_BITS[(lowest * DE_BRUIJN) >> TOP_SIX_BITS]


@kernel(inline="always")
def _box_distances(queries: Pixels, query: int, boxes: Pixels, bounds: Pixels, member: int) -> None:
    """Fills `bounds[member]` with the squared distance from a query to each leaf's box."""
    for leaf in range(boxes.shape[2]):
        bounds[member, leaf] = 0
    for axis in range(boxes.shape[1]):
        value = queries[query, axis]
        for leaf in range(boxes.shape[2]):
            gap = value - min(max(value, boxes[0, axis, leaf]), boxes[1, axis, leaf])
            bounds[member, leaf] += gap * gap


@kernel(inline="always")
def _closer(
    queries: Pixels, query: int, leaves: Pixels, leaf: int, limit: float, sums: Pixels
) -> np.uint64:
    """A bit for each point of a leaf that is nearer than `limit`. `sums` gets their distances."""
    for slot in range(LEAF_SIZE):
        sums[slot] = 0
    for sweep in range(leaves.shape[1] // SWEEP_AXES):
        axis = sweep * SWEEP_AXES
        value_0 = queries[query, axis]
        value_1 = queries[query, axis + 1]
        value_2 = queries[query, axis + 2]
        value_3 = queries[query, axis + 3]
        any_closer = False
        for slot in range(LEAF_SIZE):
            total = sums[slot] + (leaves[leaf, axis, slot] - value_0) ** 2
            total += (leaves[leaf, axis + 1, slot] - value_1) ** 2
            total += (leaves[leaf, axis + 2, slot] - value_2) ** 2
            total += (leaves[leaf, axis + 3, slot] - value_3) ** 2
            sums[slot] = total
            any_closer |= total < limit
        if not any_closer:
            return np.uint64(0)
    closer = np.uint64(0)
    for slot in range(LEAF_SIZE):
        closer |= np.uint64(sums[slot] < limit) << np.uint64(slot)
    return closer
