"""The fitted t-SNE stage: it places any pixel among the pixels that were embedded."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from ...core.arrays import Pixels
from ...core.errors import HsiError
from ...core.stage import Transform
from ...numerics.eigen import principal_axes
from ...numerics.moments import Moments, divisor
from ...numerics.neighbours import NeighbourIndex
from .descent import embed

SEARCH_AXES = 64  # principal axes along which neighbours are sought
NEIGHBOURS = 8
SAME_PIXEL = 1e-4  # of the squared distance to the farthest of them


@dataclass(frozen=True)
class Placement(Transform):
    kind = "placement"
    stored_fields = {"centre": "centre", "axes": "axes", "anchors": "anchors", "points": "points"}

    centre: Pixels
    axes: Pixels
    anchors: Pixels  # the embedded pixels, as (pixels − centre) @ axes
    points: Pixels  # and their coordinates

    @property
    def n_outputs(self) -> int:
        return self.points.shape[1]

    def feature_names(self) -> list[str]:
        return [f"t-SNE {number}" for number in range(1, self.n_outputs + 1)]

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex(self.anchors)

    def transform(self, pixels: Pixels) -> Pixels:
        """An embedded pixel keeps its point. Any other settles where its neighbours pull."""
        count = min(NEIGHBOURS, len(self.points))
        found, squares = self._index.nearest((pixels - self.centre) @ self.axes, count)
        squares = np.ascontiguousarray(squares.T)
        squares /= np.maximum(squares[-1], 1e-30)
        weights = 1 / (squares + np.float32(SAME_PIXEL)) ** 2
        near = self.points.T[:, found.T]  # axes × neighbours × pixels

        def pulls(place: Pixels) -> Pixels:
            return weights / (1 + ((near - place[:, None]) ** 2).sum(axis=0))

        # Their mean could lie between two clusters, so start at the best-supported neighbour.
        support = [pulls(near[:, at]).sum(axis=0) for at in range(count)]
        place = near[:, np.argmax(support, axis=0), np.arange(len(pixels))]
        for _ in range(3):
            pull = pulls(place)
            place = (near * pull).sum(axis=1) / pull.sum(axis=0)
        return np.where(squares[0] < SAME_PIXEL, near[:, 0], place).T


# The descent magnifies any rounding, and that of BLAS depends on its threads.
@threadpool_limits.wrap(limits=1, user_api="blas")
def fit_tsne(
    pixels: Pixels, dimensions: int, perplexity: float, standardize: bool
) -> tuple[Placement, float]:
    """The stage, and the embedding's Kullback-Leibler divergence."""
    if len(pixels) <= perplexity + 1:
        raise HsiError(
            f"{len(pixels)} valid pixels are too few for a PERPLEXITY of {perplexity:g}: lower it."
        )
    moments = Moments.of(pixels)
    unit = (
        divisor(moments.deviation)
        if standardize
        else divisor(np.full_like(moments.mean, moments.deviation.max()))
    )
    turns = principal_axes(moments.covariance / np.outer(unit, unit))[1]
    centre, axes = moments.mean.astype(np.float32), (turns / unit[:, None]).astype(np.float32)
    turned = (pixels - centre) @ axes
    points, divergence = embed(turned, dimensions, perplexity)
    return Placement(
        centre, axes[:, :SEARCH_AXES].copy(), turned[:, :SEARCH_AXES].copy(), points
    ), divergence
