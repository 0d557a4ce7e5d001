"""The spread of a training scene, against which another scene is checked."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..numerics.eigen import principal_axes
from ..numerics.moments import Moments, divisor
from .arrays import Pixels
from .stored import Stored

AXES = 16
FAMILIAR_SHARE = 0.999  # of the training scene's own pixels
OTHER_SCALE = 5.0  # scenes differ by less in brightness; units differ by more


class Comparison(NamedTuple):
    unfamiliar: float  # the share of pixels outside the spread
    gain: float | None  # a common factor on all bands, where one stands out
    magnitude: float  # the scene's typical value over that of the training scene

    @property
    def on_another_scale(self) -> bool:
        return self.unfamiliar > 0.5 and not 1 / OTHER_SCALE < self.magnitude < OTHER_SCALE


@dataclass(frozen=True)
class Spread(Stored):
    """A Gaussian with a few principal axes and equal noise in all other directions."""

    stored_fields = {
        "mean": "mean",
        "deviation": "deviation",
        "whitening": "whitening",
        "axes": "axes",
        "noise": "noise",
        "limit": "limit",
        "magnitudes": "magnitudes",
    }

    mean: Pixels
    deviation: Pixels
    whitening: Pixels  # bands × axes; see `_whitened`
    axes: Pixels
    noise: float
    limit: float  # of the squared Mahalanobis distance
    magnitudes: list[float]  # of the darkest, the typical and the brightest pixels

    @staticmethod
    def of(pixels: Pixels) -> "Spread":
        moments = Moments.of(pixels)
        unit = divisor(moments.deviation)
        variances, axes = principal_axes(moments.covariance / np.outer(unit, unit))
        kept = min(AXES, len(variances) - 1)
        noise = float(max(variances[kept:].mean(), 1e-6))
        axes = axes[:, :kept]
        whitening = axes * (np.maximum(variances[:kept], noise) ** -0.5 - noise**-0.5)
        arrays = [part.astype(np.float32) for part in (moments.mean, unit, whitening, axes)]
        magnitudes = np.quantile(_magnitudes(pixels), [0.001, 0.5, 0.999]).tolist()
        spread = Spread(arrays[0], arrays[1], arrays[2], arrays[3], noise, 0, magnitudes)
        distances = (spread._whitened(pixels - spread.mean) ** 2).sum(axis=1)
        limit = float(np.quantile(distances, FAMILIAR_SHARE, method="higher")) * 1.001
        return Spread(arrays[0], arrays[1], arrays[2], arrays[3], noise, limit, magnitudes)

    def _whitened(self, deviations: Pixels) -> np.ndarray:
        scores = deviations.astype(np.float64) / self.deviation
        return scores * self.noise**-0.5 + (scores @ self.whitening) @ self.axes.T

    def compare(self, pixels: Pixels) -> Comparison:
        whitened = self._whitened(pixels - self.mean)
        outside = (whitened**2).sum(axis=1) > self.limit
        darkest, typical, _ = self.magnitudes
        magnitudes = _magnitudes(pixels)
        # Values far too small can lie inside the Gaussian, whose darkest corner is near zero.
        outside |= magnitudes < darkest / OTHER_SCALE
        # A gain moves every pixel along the mean spectrum. It stands out when that move is larger
        # than the training scene's own variation there, which a change of land cover seldom is.
        direction = self._whitened(self.mean)
        length = float(np.linalg.norm(direction)) or 1.0
        move = float(np.median(whitened @ direction)) / length
        gain = 1 + move / length if abs(move) > 1 and length > 3 else None
        magnitude = float(np.median(magnitudes)) / typical if typical else 1.0
        return Comparison(float(outside.mean()), gain, magnitude)


def _magnitudes(pixels: Pixels) -> Pixels:
    return np.abs(pixels).mean(axis=1)
