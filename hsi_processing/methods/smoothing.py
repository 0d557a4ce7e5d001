"""Edge-preserving smoothing at several scales.

Each pass averages a pixel with the two that lie a step away along a row or a column. Their weight
falls with the spectral change summed along the way there, so nothing crosses an edge or a gap.
This is the domain transform of Gastal and Oliveira (2011) with a finite reach, so that blocks with
a margin give exactly what the whole scene would.
"""

from dataclasses import dataclass

import numpy as np

from .jit import kernel
from .moments import divisor
from .scene import Scene
from .stage import Image, Indices, Mask, Pixels, SpatialTransform

SCALES = {"": (), "fine": (1,), "medium": (2, 4), "coarse": (1, 2, 4, 1, 2, 4)}  # further steps
NOISE_FLOOR = 0.7  # of the typical change between neighbours: less than this is no edge at all
EDGE_TOLERANCE = 1.5


@dataclass(frozen=True)
class Smoothing(SpatialTransform):
    kind = "smoothing"
    guide: Pixels  # per feature: its weight in the change between neighbours, typically 1 in all
    weights: Pixels  # scales × features: the factor on each output, and 0 for no output
    names: list[str]  # of the features

    @property
    def width(self) -> int:
        return int(np.count_nonzero(self.weights))

    @property
    def _scales(self) -> list[tuple[int, ...]]:
        return list(SCALES.values())[: np.flatnonzero(self.weights.any(axis=1))[-1] + 1]

    @property
    def halo(self) -> int:
        return sum(map(sum, self._scales))

    def feature_names(self) -> list[str]:
        scales = list(SCALES)
        return [
            f"{self.names[at]} {scales[scale]}".strip() for scale, at in np.argwhere(self.weights)
        ]

    def transform_image(self, image: Image, valid: Mask) -> Image:
        image = np.ascontiguousarray(image)
        if image.shape[2] != len(self.guide):  # the kernels check no bounds
            raise ValueError("the smoothing is for other features")
        passing = {1: _passing(image, np.ascontiguousarray(valid), self.guide)}
        for step in (1, 2):
            across, down = passing[step]
            passing[2 * step] = np.stack(
                [across * np.roll(across, -step, 1), down * np.roll(down, -step, 0)]
            )
        result, filled = np.empty((*valid.shape, self.width), np.float32), 0
        held = np.arange(image.shape[2])
        for scale, steps in enumerate(self._scales):
            if steps:  # only the features that some scale still puts out
                needed = self.weights[scale:, held].any(axis=0)
                image, held = image.compress(needed, axis=2), held[needed]
                spare = np.empty_like(image)
            for step in steps:
                _average(image, passing[step][0], 0, step, spare)
                _average(spare, passing[step][1], step, 0, image)
            factors = self.weights[scale, held]
            count = int(np.count_nonzero(factors))
            np.multiply(
                image.compress(factors != 0, axis=2),
                factors[factors != 0],
                out=result[:, :, filled : filled + count],
            )
            filled += count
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
        return np.ones(scene.width, np.float32)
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
                    # Cut off, because products of tinier weights are very slow to compute.
                    passing[way, row, column] = np.exp(-excess) if excess < 15 else 0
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
