"""Edge-preserving smoothing at several scales.

Each pass averages a pixel with the two that lie a step away along a row or a column. Their weight
falls with the spectral change summed along the way there, so nothing crosses an edge or a gap.
This is the domain transform of Gastal and Oliveira (2011) with a finite reach, so that blocks with
a margin give exactly what the whole scene would.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Image, Indices, Mask, Pixels, Vector
from ..core.scene import Scene
from ..core.stage import SpatialTransform
from ..numerics.jit import kernel
from ..numerics.moments import safe_divisor

# Each scale smooths the one before it further, with a pass along rows and columns for each step.
SCALES = {"": (), "fine": (1,), "medium": (2, 4), "coarse": (8, 1, 2, 4, 8)}
# Single neighbours, as (down, across), whose features can be put out beside a pixel's own.
SIDES = {"above": (-1, 0), "below": (1, 0), "left": (0, -1), "right": (0, 1)}
NOISE_FLOOR = 0.7  # of the typical change between neighbours: less than this is no edge at all
EDGE_TOLERANCE = 1.5  # in typical changes: so much more than the floor divides a weight by e
NEGLIGIBLE = 1e-7  # products of tinier weights would be very slow to compute
MIN_CHANGED_SHARE = 0.25  # where fewer neighbours differ, their changes are edges and not noise
ACROSS, DOWN = 0, 1  # the two planes of an array of links


@dataclass(frozen=True)
class Smoothing(SpatialTransform):
    """Puts out some features of each pixel at some of the SCALES, and from some of its SIDES."""

    kind = "smoothing"
    stored_fields = {"guide": "guide", "weights": "weights", "names": "names"}

    guide: Pixels  # per feature: its weight in the change between neighbours; see `fit_guide`
    weights: Pixels  # (scales, then any sides) × n_features: a factor, or 0 for no output
    names: list[str]  # of the input features

    @property
    def n_outputs(self) -> int:
        return int(np.count_nonzero(self.weights))

    @property
    def _steps_by_scale(self) -> list[tuple[int, ...]]:
        """The steps of each scale, up to the coarsest that has an output."""
        used = np.flatnonzero(self.weights[: len(SCALES)].any(axis=1))
        return list(SCALES.values())[: used.max(initial=0) + 1]

    @property
    def halo(self) -> int:
        reach = sum(sum(steps) for steps in self._steps_by_scale)
        return max(reach, 1)  # the sides lie one pixel away

    def feature_names(self) -> list[str]:
        suffixes = [*SCALES, *SIDES]
        return [
            f"{self.names[feature]} {suffixes[row]}".strip()
            for row, feature in np.argwhere(self.weights)
        ]

    def transform_image(self, image: Image, valid: Mask, wanted: Mask) -> Pixels:
        if image.shape[2] != len(self.guide):  # the kernels check no bounds
            raise ValueError("the smoothing is for other features")
        image = np.ascontiguousarray(image)
        valid = np.ascontiguousarray(valid)
        places = np.argwhere(wanted)
        result = np.empty((len(places), self.n_outputs), np.float32)
        first_outputs = np.cumsum([0, *np.count_nonzero(self.weights, axis=1)])

        def put_out(
            row: int, source: Image, features: Indices, side: tuple[int, int] = (0, 0)
        ) -> None:
            """Writes the outputs of a row of `weights`, from an image of those `features`."""
            factors = self.weights[row, features]
            if len(used := np.flatnonzero(factors)):
                _copy(source, valid, places, used, factors, *side, result, first_outputs[row])

        all_features = np.arange(image.shape[2])
        put_out(row=0, source=image, features=all_features)
        side_rows = range(len(SCALES), len(self.weights))
        for row, side in zip(side_rows, SIDES.values(), strict=False):
            put_out(row, image, all_features, side)
        for scale, smoothed, features in self._smoothed(image, valid):
            put_out(scale, smoothed, features)
        return result

    def _smoothed(self, image: Image, valid: Mask) -> Iterator[tuple[int, Image, Indices]]:
        """Each scale from 1, the image at that scale, and which features that image still has."""
        steps_by_scale = self._steps_by_scale
        if len(steps_by_scale) == 1:
            return
        links = {1: _neighbour_links(image, valid, self.guide)}  # by step
        features = np.arange(image.shape[2])
        for scale in range(1, len(steps_by_scale)):
            # Only the features that this scale or a coarser one puts out.
            is_needed = self.weights[scale : len(SCALES), features].any(axis=0)
            features = features[is_needed]
            if scale == 1 or not is_needed.all():  # the first copy spares the caller's image
                image = image.compress(is_needed, axis=2)
                spare = np.empty_like(image)
            for step in steps_by_scale[scale]:
                if step not in links:
                    links[step] = _doubled_links(links[step // 2], step // 2)
                _average(image, links[step][ACROSS], down=0, across=step, result=spare)
                _average(spare, links[step][DOWN], down=step, across=0, result=image)
            yield scale, image, features


def fit_guide(scene: Scene, positions: Indices, weights: Pixels | None = None) -> Pixels:
    """A weight for each feature, such that the weighted change between neighbours is typically 1.

    The change is measured at some pixels' `positions`. The result is in proportion to `weights`;
    without them, the noise of each feature counts alike.
    """
    changes = _changes_to_neighbours(scene, positions)
    if not len(changes):  # no pixel has a neighbour, so nothing will be smoothed
        return np.ones(scene.n_features, np.float32)
    if weights is None:
        rms_change = np.sqrt((changes**2).mean(axis=0))
        weights = 1 / safe_divisor(rms_change)
    norms = np.linalg.norm(changes * weights, axis=1)
    return np.asarray(weights / _typical_change(norms), np.float32)


def _changes_to_neighbours(scene: Scene, positions: Indices) -> NDArray[np.float64]:
    """Each pixel less its lower or its right neighbour, in turn: n_valid_pairs × n_features."""
    scene_width = scene.shape[1]
    offsets = np.where(np.arange(len(positions)) % 2, 1, scene_width)
    wraps_around = (offsets == 1) & ((positions + 1) % scene_width == 0)
    pairs = np.array([positions, positions + offsets])[:, ~wraps_around]
    found = scene.at(np.unique(pairs))
    both_valid = np.isin(pairs, found.positions).all(axis=0)
    own, neighbours = np.searchsorted(found.positions, pairs[:, both_valid])
    return np.asarray(found.pixels[own] - found.pixels[neighbours], np.float64)


def _typical_change(norms: Vector) -> float:
    """The median of the changes that are not 0, and less than that where those are rare."""
    # Many neighbours are equal in a scene that was resampled to finer pixels.
    changed = norms[norms > 0]
    if not len(changed):
        return 1.0
    changed_share = len(changed) / len(norms)
    return np.median(changed) * min(changed_share / MIN_CHANGED_SHARE, 1)


@kernel(fastmath=True)
def _neighbour_links(image: Image, valid: Mask, guide: Pixels) -> Image:
    """The weight, from 0 to 1, between each pixel and the next: (ACROSS, DOWN) × rows × columns."""
    height, width, n_features = image.shape
    links = np.zeros((2, height, width), np.float32)
    for down in range(2):
        across = 1 - down
        for row in range(height - down):
            for column in range(width - across):
                if valid[row, column] and valid[row + down, column + across]:
                    squared_change = np.float32(0)
                    for feature in range(n_features):
                        own = image[row, column, feature]
                        beside = image[row + down, column + across, feature]
                        squared_change += (guide[feature] * (own - beside)) ** 2
                    excess = max(np.sqrt(squared_change) - NOISE_FLOOR, 0) / EDGE_TOLERANCE
                    is_linked = excess < -np.log(NEGLIGIBLE)
                    links[down, row, column] = np.exp(-excess) if is_linked else 0
    return links


def _doubled_links(links: Image, step: int) -> Image:
    """The links over twice `step` pixels: the product of two links over `step`, end to end."""
    across = links[ACROSS] * np.roll(links[ACROSS], -step, axis=1)
    down = links[DOWN] * np.roll(links[DOWN], -step, axis=0)
    doubled = np.stack([across, down])
    return np.where(doubled > NEGLIGIBLE, doubled, 0)


@kernel(fastmath=True)
def _average(image: Image, links: Pixels, down: int, across: int, result: Image) -> None:
    """Fills `result` with the weighted mean of each pixel and the two that lie a step away."""
    height, width, n_features = image.shape
    for row in range(height):
        above = max(row - down, 0)
        below = min(row + down, height - 1)
        for column in range(width):
            left = max(column - across, 0)
            right = min(column + across, width - 1)
            before = links[above, left] if row >= down and column >= across else np.float32(0)
            after = links[row, column]
            scale = np.float32(1) / (np.float32(1) + before + after)
            for feature in range(n_features):
                total = image[row, column, feature] + before * image[above, left, feature]
                total += after * image[below, right, feature]
                result[row, column, feature] = scale * total


@kernel
def _copy(
    image: Image,
    valid: Mask,
    places: Indices,
    features: Indices,
    factors: Pixels,
    down: int,
    across: int,
    result: Pixels,
    first_output: int,
) -> None:
    """Writes some features of each place's neighbour, times their factors, into `result`.

    A pixel with no valid neighbour there stands in for it.
    """
    height, width = valid.shape
    for pixel in range(len(places)):
        row, column = places[pixel, 0], places[pixel, 1]
        source_row = min(max(row + down, 0), height - 1)
        source_column = min(max(column + across, 0), width - 1)
        if not valid[source_row, source_column]:
            source_row = row
            source_column = column
        values = image[source_row, source_column]
        outputs = result[pixel, first_output:]
        for offset in range(len(features)):
            source = np.uint64(features[offset])  # spares numba its check for a negative index
            outputs[offset] = factors[source] * values[source]
