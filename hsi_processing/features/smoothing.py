"""Edge-preserving smoothing at several scales.

Each pass averages a pixel with the two that lie a step away along a row or a column. Their weight
falls with the spectral change summed along the way there, so nothing crosses an edge or a gap.
This is the domain transform of Gastal and Oliveira (2011) with a finite reach, so that blocks with
a margin give exactly what the whole scene would.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Image, Indices, Mask, Pixels
from ..core.scene import Scene
from ..core.stage import SpatialTransform
from ..numerics.jit import kernel
from ..numerics.moments import divisor

SCALES = {"": (), "fine": (1,), "medium": (2, 4), "coarse": (8, 1, 2, 4, 8)}  # further steps
SIDES = {"above": (-1, 0), "below": (1, 0), "left": (0, -1), "right": (0, 1)}  # single neighbours
NOISE_FLOOR = 0.7  # of the typical change between neighbours: less than this is no edge at all
EDGE_TOLERANCE = 1.5
NEGLIGIBLE = 1e-7  # products of tinier weights would be very slow to compute


@dataclass(frozen=True)
class Smoothing(SpatialTransform):
    kind = "smoothing"
    stored_fields = {"guide": "guide", "weights": "weights", "names": "names"}

    guide: Pixels  # per feature: its weight in the change between neighbours, typically 1 in all
    weights: Pixels  # (scales, then any sides) × features: a factor, or 0 for no output
    names: list[str]  # of the features

    @property
    def n_outputs(self) -> int:
        return int(np.count_nonzero(self.weights))

    @property
    def _scales(self) -> list[tuple[int, ...]]:
        used = np.flatnonzero(self.weights[: len(SCALES)].any(axis=1))
        return list(SCALES.values())[: used.max(initial=0) + 1]

    @property
    def halo(self) -> int:
        return max(sum(map(sum, self._scales)), 1)

    def feature_names(self) -> list[str]:
        scales = [*SCALES, *SIDES]
        return [
            f"{self.names[at]} {scales[scale]}".strip() for scale, at in np.argwhere(self.weights)
        ]

    def transform_image(self, image: Image, valid: Mask) -> Image:
        image, valid = np.ascontiguousarray(image), np.ascontiguousarray(valid)
        if image.shape[2] != len(self.guide):  # the kernels check no bounds
            raise ValueError("the smoothing is for other features")
        result = np.empty((*valid.shape, self.n_outputs), np.float32)
        starts = np.cumsum([0, *np.count_nonzero(self.weights, axis=1)])

        def put_out(row: int, source: Image, held: Indices, side: tuple[int, int] = (0, 0)) -> None:
            factors = self.weights[row, held]
            _copy(source, valid, np.flatnonzero(factors), factors, *side, result, starts[row])

        held = np.arange(image.shape[2])
        put_out(0, image, held)
        for row, side in zip(range(len(SCALES), len(self.weights)), SIDES.values(), strict=False):
            put_out(row, image, held, side)
        passing = {1: _passing(image, valid, self.guide)} if self._scales[1:] else {}
        for scale, steps in enumerate(self._scales[1:], 1):
            # Only the features that some scale still puts out.
            needed = self.weights[scale : len(SCALES), held].any(axis=0)
            image, held = image.compress(needed, axis=2), held[needed]
            spare = np.empty_like(image)
            for step in steps:
                if step not in passing:
                    across, down = passing[half := step // 2]
                    further = across * np.roll(across, -half, 1), down * np.roll(down, -half, 0)
                    passing[step] = np.where(np.greater(further, NEGLIGIBLE), further, 0)
                _average(image, passing[step][0], 0, step, spare)
                _average(spare, passing[step][1], step, 0, image)
            put_out(scale, image, held)
        return result


def fit_guide(scene: Scene, positions: Indices, weights: Pixels | None = None) -> Pixels:
    """Scales `weights` so that the change from some pixels to their neighbours is typically 1.

    Without `weights`, the noise of each feature counts alike.
    """
    offsets = np.where(np.arange(len(positions)) % 2, 1, scene.shape[1])
    inside = (offsets > 1) | ((positions + 1) % scene.shape[1] > 0)
    pairs = np.array([positions, positions + offsets])[:, inside]
    found = scene.at(np.unique(pairs))
    one, other = np.searchsorted(
        found.positions, pairs[:, np.isin(pairs, found.positions).all(axis=0)]
    )
    if not len(one):  # no pixel has a neighbour, so nothing will be smoothed
        return np.ones(scene.n_features, np.float32)
    changes = np.asarray(found.pixels[one] - found.pixels[other], np.float64)
    if weights is None:
        weights = 1 / divisor(np.sqrt((changes**2).mean(axis=0)))
    lengths = np.linalg.norm(changes * weights, axis=1)
    # Many neighbours are equal in a scene that was resampled to finer pixels. Where nearly all
    # are, the few changes are edges and not noise.
    changed = lengths[lengths > 0]
    typical = np.median(changed) * min(4 * len(changed) / len(lengths), 1) if len(changed) else 1
    return np.asarray(weights / typical, np.float32)


@kernel(fastmath=True)
def _passing(image: Image, valid: Mask, guide: Pixels) -> Image:
    """How much passes from each pixel to the next: 2 (rightwards, downwards) × rows × columns."""
    height, width, features = image.shape
    passing = np.zeros((2, height, width), np.float32)
    for way in range(2):
        for row in range(height - way):
            for column in range(width - 1 + way):
                if valid[row, column] and valid[row + way, column + 1 - way]:
                    change = np.float32(0)
                    for at in range(features):
                        change += (
                            guide[at]
                            * (image[row, column, at] - image[row + way, column + 1 - way, at])
                        ) ** 2
                    excess = max(np.sqrt(change) - NOISE_FLOOR, 0) / EDGE_TOLERANCE
                    passing[way, row, column] = (
                        np.exp(-excess) if excess < -np.log(NEGLIGIBLE) else 0
                    )
    return passing


@kernel(fastmath=True)
def _average(image: Image, passing: Pixels, down: int, across: int, result: Image) -> None:
    height, width, features = image.shape
    for row in range(height):
        above, below = max(row - down, 0), min(row + down, height - 1)
        for column in range(width):
            left, right = max(column - across, 0), min(column + across, width - 1)
            before = passing[above, left] if row >= down and column >= across else np.float32(0)
            after = passing[row, column]
            share = np.float32(1) / (np.float32(1) + before + after)
            for at in range(features):
                total = image[row, column, at] + before * image[above, left, at]
                result[row, column, at] = share * (total + after * image[below, right, at])


@kernel
def _copy(
    image: Image,
    valid: Mask,
    features: Indices,
    factors: Pixels,
    down: int,
    across: int,
    result: Image,
    start: int,
) -> None:
    """Some features of each pixel's neighbour, or its own where it has no neighbour there."""
    height, width = valid.shape
    for row in range(height):
        for column in range(width):
            y, x = min(max(row + down, 0), height - 1), min(max(column + across, 0), width - 1)
            if not valid[y, x]:
                y, x = row, column
            for at, feature in enumerate(features):
                result[row, column, np.uint64(start + at)] = (
                    factors[np.uint64(feature)] * image[y, x, np.uint64(feature)]
                )
