"""The fitted t-SNE stage: it places any pixel among the pixels that were embedded."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Pixels
from ...core.errors import HsiError
from ...core.process_state import one_blas_thread
from ...core.stage import Transform
from ...numerics.eigen import principal_axes
from ...numerics.moments import Moments, safe_divisor
from ...numerics.neighbours import NeighbourIndex
from .affinities import TINY
from .descent import embed

SEARCH_AXES = 64  # principal axes along which neighbours are sought; bounds the model's size
N_NEIGHBOURS = 8  # that place a pixel: few, so that they mostly lie in one cluster
SAME_PIXEL = 1e-4  # of the squared distance to the farthest of them: less is only rounding
SETTLING_STEPS = 3  # few, because a pixel starts at a neighbour and has not far to go


@dataclass(frozen=True)
class Placement(Transform):
    """Gives an embedded pixel its own point, and any other the place where its neighbours pull."""

    kind = "placement"
    stored_fields = {"centre": "centre", "axes": "axes", "anchors": "anchors", "points": "points"}

    centre: Pixels  # per feature
    axes: Pixels  # n_features × at most SEARCH_AXES
    anchors: Pixels  # the embedded pixels, as (pixels − centre) @ axes
    points: Pixels  # their t-SNE coordinates: n_anchors × n_components

    @property
    def n_outputs(self) -> int:
        return self.points.shape[1]

    def feature_names(self) -> list[str]:
        return [f"t-SNE {number}" for number in range(1, self.n_outputs + 1)]

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex(self.anchors)

    def transform(self, pixels: Pixels) -> Pixels:
        n_neighbours = min(N_NEIGHBOURS, len(self.points))
        scores = (pixels - self.centre) @ self.axes
        neighbours, squared_distances = self._index.nearest(scores, n_neighbours)
        relative = np.ascontiguousarray(squared_distances.T)  # n_neighbours × n_pixels
        relative /= np.maximum(relative[-1], TINY)
        weights = 1 / (relative + np.float32(SAME_PIXEL)) ** 2
        neighbour_points = self.points.T[:, neighbours.T]
        settled = _settle(neighbour_points, weights)
        was_embedded = relative[0] < SAME_PIXEL
        return np.where(was_embedded, neighbour_points[:, 0], settled).T


def _settle(neighbour_points: Pixels, weights: Pixels) -> Pixels:
    """Where the pulls of each pixel's neighbours balance: n_components × n_pixels.

    `weights` is n_neighbours × n_pixels, and `neighbour_points` has such a plane per component.
    """
    n_neighbours, n_pixels = weights.shape

    def pulls_at(place: Pixels) -> Pixels:
        squared_distances = ((neighbour_points - place[:, None]) ** 2).sum(axis=0)
        return weights / (1 + squared_distances)

    # Their mean could lie between two clusters, so start at the best-supported neighbour.
    support = [pulls_at(neighbour_points[:, i]).sum(axis=0) for i in range(n_neighbours)]
    place = neighbour_points[:, np.argmax(support, axis=0), np.arange(n_pixels)]
    for _ in range(SETTLING_STEPS):
        pulls = pulls_at(place)
        place = (neighbour_points * pulls).sum(axis=1) / pulls.sum(axis=0)
    return place


def fit_tsne(
    pixels: Pixels, dimensions: int, perplexity: float, standardize: bool
) -> tuple[Placement, float]:
    """Embeds pixels (n_pixels × n_features). Gives the stage, and the KL divergence."""
    if len(pixels) <= perplexity + 1:
        raise HsiError(
            f"{len(pixels)} valid pixels are too few for a perplexity of {perplexity:g}: lower it."
        )
    # The descent magnifies any rounding, and that of BLAS depends on its threads.
    with one_blas_thread():
        centre, axes = _fit_rotation(pixels, standardize)
        scores = (pixels - centre) @ axes
        points, divergence = embed(scores, dimensions, perplexity)
    placement = Placement(
        centre=centre,
        axes=axes[:, :SEARCH_AXES].copy(),
        anchors=scores[:, :SEARCH_AXES].copy(),
        points=points,
    )
    return placement, divergence


def _fit_rotation(pixels: Pixels, standardize: bool) -> tuple[Pixels, Pixels]:
    """The mean and all principal axes, scaled so that no feature's variance exceeds 1."""
    moments = Moments.of(pixels)
    std = moments.std
    scale = safe_divisor(std if standardize else np.full_like(std, std.max()))
    _, axes = principal_axes(moments.covariance / np.outer(scale, scale))
    return moments.mean.astype(np.float32), (axes / scale[:, None]).astype(np.float32)
