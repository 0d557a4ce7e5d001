"""Exact nearest neighbours by Euclidean distance, for few features or hundreds.

Spectra spread along few directions. So points are turned to their principal axes and filed in the
leaves of a k-d tree: most leaves are ruled out by their bounding box, and most others after the
first few axes. Distances are sums of squared differences, which large offsets cannot spoil, and
each query is worked out by itself, so its answer does not depend on what it is asked along with.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels
from .eigen import principal_axes
from .jit import kernel

LEAF = 64  # points in a leaf: one for each bit of a word
STRIDE = 4  # axes that one sweep over a leaf adds to its distances
BOX_AXES = 12  # leading axes that split and bound the leaves
GROUP = 16  # queries that visit a leaf together, while it is in the cache
FARTHEST = 1e15  # in typical deviations; squares of values up to here cannot overflow


class PrincipalTree:
    """Points made ready for searching. Any number of threads may search at once."""

    def __init__(self, points: Pixels) -> None:
        self.count, width = points.shape
        sample = points[:: -(-self.count // 2048)].astype(np.float64)
        self._centre = np.median(sample, axis=0)
        sample -= self._centre
        sizes = np.abs(sample).max(axis=1)
        self._unit = float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
        self._axes = np.zeros((width, -(-width // STRIDE) * STRIDE), np.float32)
        self._axes[:, :width] = principal_axes(sample.T @ sample)[1]

        turned = self._turned(points)
        self._order, self._split_axes, self._splits = _partition(turned[:, :BOX_AXES])
        shape = len(self._splits), turned.shape[1], LEAF
        self._leaves = np.full(shape, np.inf, np.float32)
        self._boxes = np.empty((2, min(shape[1], BOX_AXES), shape[0]), np.float32)
        for leaf in range(shape[0]):
            members = turned[self._order[leaf * LEAF : (leaf + 1) * LEAF]].T
            self._leaves[leaf, :, : members.shape[1]] = members
            self._boxes[:, :, leaf] = members[:BOX_AXES].min(axis=1), members[:BOX_AXES].max(axis=1)

    def nearest(self, queries: Pixels, count: int) -> tuple[Indices, Pixels]:
        """For each query, which `count` points are nearest, nearest first, and how far they are.

        Distances are squared, and in a unit that suits the points. Equal pixels are exactly 0
        apart. The first few of a long answer are the same as a short answer, even among ties.
        """
        if not 0 < count <= self.count:
            raise ValueError(f"{count} neighbours among {self.count} points")
        turned = self._turned(queries)
        homes = _home_leaves(turned, self._split_axes, self._splits)
        found = np.zeros((len(queries), count), np.int64)
        distances = np.full((len(queries), count), np.inf, np.float32)
        turns = np.argsort(homes)
        _search(turned, homes, turns, self._leaves, self._boxes, self._order, found, distances)
        return found, distances

    def _turned(self, pixels: Pixels) -> Pixels:
        if pixels.shape[1] != len(self._centre):  # the kernels check no bounds
            raise ValueError("pixels with other features than the points")
        turned = np.zeros((len(pixels), self._axes.shape[1]), np.float32)
        pixels = np.require(pixels, np.float32, ["C", "W"])  # one layout, so one compilation
        _turn(pixels, self._centre, 1 / self._unit, self._axes, turned)
        return turned


def _partition(points: Pixels) -> tuple[Indices, Indices, Pixels]:
    """The points' order in the leaves, and the axis and value of the split before each leaf.

    Splits fall at powers of two, so the bits of a leaf's number are its path from the root.
    """
    leaves = -(-len(points) // LEAF)
    order = np.arange(len(points), dtype=np.int64)
    axes, splits = np.zeros(leaves, np.int64), np.zeros(leaves, np.float32)
    for level in reversed(range((leaves - 1).bit_length())):
        half = 1 << level
        for leaf in range(half, leaves, 2 * half):
            members = order[(leaf - half) * LEAF : (leaf + half) * LEAF]
            values = points[members]
            axes[leaf] = values.var(axis=0, dtype=np.float64).argmax()
            members[:] = members[np.argsort(values[:, axes[leaf]], kind="stable")]
            splits[leaf] = points[order[leaf * LEAF], axes[leaf]]
    return order, axes, splits


@kernel(fastmath={"contract"})
def _turn(
    pixels: Pixels, centre: NDArray[np.float64], scale: float, axes: Pixels, turned: Pixels
) -> None:
    """A matrix product that, unlike the library's, rounds a pixel alike in any batch."""
    for pixel in range(len(pixels)):
        for band in range(len(centre)):
            deviation = (pixels[pixel, band] - centre[band]) * scale
            value = np.float32(min(max(deviation, -FARTHEST), FARTHEST))
            for axis in range(axes.shape[1]):
                turned[pixel, axis] += value * axes[band, axis]


@kernel
def _home_leaves(queries: Pixels, axes: Indices, splits: Pixels) -> Indices:
    homes = np.zeros(len(queries), np.int64)
    half = 1
    while 2 * half < len(splits):
        half *= 2
    while half:
        for query in range(len(queries)):
            right = homes[query] + half
            if right < len(splits):
                homes[query] += half * (queries[query, axes[right]] >= splits[right])
        half //= 2
    return homes


@kernel(fastmath={"contract"})
def _search(
    queries: Pixels,
    homes: Indices,
    turns: Indices,
    leaves: Pixels,
    boxes: Pixels,
    order: Indices,
    found: Indices,
    distances: Pixels,
) -> None:
    last = found.shape[1] - 1
    bounds = np.empty((GROUP, len(leaves)), np.float32)
    sums = np.empty(LEAF, np.float32)
    start = 0
    while start < len(turns):
        home, size = homes[turns[start]], 1
        while size < GROUP and start + size < len(turns) and homes[turns[start + size]] == home:
            size += 1
        for member in range(size):
            _box_distances(queries, turns[start + member], boxes, bounds, member)
        for step in range(2 * len(leaves)):
            leaf = home ^ step
            if leaf >= len(leaves):
                continue
            for member in range(size):
                query = turns[start + member]
                if bounds[member, leaf] >= distances[query, last]:
                    continue
                closer = _closer(queries, query, leaves, leaf, distances[query, last], sums)
                while closer:
                    slot = trailing_zeros(closer)
                    closer &= closer - np.uint64(1)
                    distance = sums[slot]
                    if distance < distances[query, last]:
                        rank = last
                        while rank > 0 and distances[query, rank - 1] > distance:
                            distances[query, rank] = distances[query, rank - 1]
                            found[query, rank] = found[query, rank - 1]
                            rank -= 1
                        distances[query, rank] = distance
                        found[query, rank] = order[leaf * LEAF + np.int64(slot)]
        start += size


@kernel(inline="always")
def _box_distances(queries: Pixels, query: int, boxes: Pixels, bounds: Pixels, member: int) -> None:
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
    for slot in range(LEAF):
        sums[slot] = 0
    for sweep in range(leaves.shape[1] // STRIDE):
        axis = sweep * STRIDE
        a, b = queries[query, axis], queries[query, axis + 1]
        c, d = queries[query, axis + 2], queries[query, axis + 3]
        alive = False
        for slot in range(LEAF):
            total = sums[slot] + (leaves[leaf, axis, slot] - a) ** 2
            total += (leaves[leaf, axis + 1, slot] - b) ** 2
            total += (leaves[leaf, axis + 2, slot] - c) ** 2
            total += (leaves[leaf, axis + 3, slot] - d) ** 2
            sums[slot] = total
            alive |= total < limit
        if not alive:
            return np.uint64(0)
    closer = np.uint64(0)
    for slot in range(LEAF):
        closer |= np.uint64(sums[slot] < limit) << np.uint64(slot)
    return closer
