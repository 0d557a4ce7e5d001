"""Components of a spectrum's shape: of the spectrum over its brightness.

Sun, slope and shade scale a whole spectrum, so many quantities show in its ratios.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Pixels, Vector
from ..numerics.moments import Moments
from .pca import fit_pca
from .projection import Projection

BRIGHTNESS_FLOOR = 0.05  # of the median; added, so that the noise of water and shadow stays small
MIN_POSITIVE = 0.9  # of the values; with fewer they are features, which have no brightness


@dataclass(frozen=True)
class ShapeProjection(Projection):
    """A projection whose last `n_shapes` axes take each pixel over its brightness."""

    kind = "shape_projection"
    stored_fields = {**Projection.stored_fields, "shapes": "n_shapes", "floor": "floor"}

    n_shapes: int
    floor: float

    @cached_property
    def _offsets(self) -> Pixels:
        return self.centre @ self.axes[:, -self.n_shapes :]

    def transform(self, pixels: Pixels) -> Pixels:
        components = super().transform(pixels)
        shapes = components[:, -self.n_shapes :]
        shapes += self._offsets
        shapes /= _brightness(pixels, self.floor)
        return components

    def weighted(self, factors: Pixels) -> Projection:
        plain = super().weighted(factors)
        n_shapes = int(np.count_nonzero(factors[-self.n_shapes :]))
        if not n_shapes:
            return plain
        return ShapeProjection(plain.method, plain.centre, plain.axes, n_shapes, self.floor)


def with_shapes(
    projection: Projection, sample: Pixels, n_components: int
) -> tuple[Projection, Vector]:
    """With the principal components of a sample's shapes after its own, and their variances."""
    floor = BRIGHTNESS_FLOOR * float(np.median(sample.mean(axis=1)))
    has_brightness = floor > 0 and (sample > 0).mean() >= MIN_POSITIVE
    shapes = sample / _brightness(sample, floor) if has_brightness else sample
    pca, variances = fit_pca(Moments.of(shapes), n_components, standardize=True)
    parts = projection.method, projection.centre, np.hstack([projection.axes, pca.axes])
    joined = ShapeProjection(*parts, n_components, floor) if has_brightness else Projection(*parts)
    return joined, variances[:n_components]


def _brightness(pixels: Pixels, floor: float) -> Pixels:
    """As a column."""
    n_bands = pixels.shape[1]
    means = pixels @ np.full(n_bands, 1 / n_bands, np.float32)  # faster than `mean`
    return (np.maximum(means, 0) + np.float32(floor))[:, None]
