"""Fits the spread of a training scene, and checks the pixels of another scene against it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Pixels
from ..core.spread import Spread
from .eigen import principal_axes
from .moments import Moments, safe_divisor

MAX_COMPONENTS = 16  # principal axes that are kept, so that a model holds no full covariance
MIN_NOISE_VARIANCE = 1e-6  # of standardized bands: keeps distances finite in a noise-free scene
FAMILIAR_SHARE = 0.999  # of the training scene's own pixels lie within the limit
LIMIT_MARGIN = 1.001  # so that rounding cannot put the pixel that set the limit beyond it
MAGNITUDE_QUANTILES = (0.001, 0.5, 0.999)  # darkest, typical and brightest, without outliers
OTHER_SCALE = 5.0  # scenes differ by less in brightness; units differ by more
MIN_GAIN_SHIFT = 1  # standard deviations: a change of land cover seldom shifts a scene further
MIN_MEAN_LENGTH = 3  # standard deviations: a mean nearer to zero gives a gain no clear direction


class Comparison(NamedTuple):
    """How a scene differs from the training scene."""

    unfamiliar: float  # the share of pixels outside the spread
    gain: float | None  # a common factor on all bands, where one stands out
    magnitude: float  # the scene's typical value over that of the training scene

    @property
    def on_another_scale(self) -> bool:
        """Whether most pixels are unfamiliar, and so dark or bright that the units must differ."""
        is_similar_in_magnitude = 1 / OTHER_SCALE < self.magnitude < OTHER_SCALE
        return self.unfamiliar > 0.5 and not is_similar_in_magnitude


def fit_spread(pixels: Pixels) -> Spread:
    """Fits probabilistic PCA to pixels (n_pixels × n_features), and a limit that holds most."""
    moments = Moments.of(pixels)
    std = safe_divisor(moments.std)
    eigenvalues, axes = principal_axes(moments.covariance / np.outer(std, std))
    n_components = min(MAX_COMPONENTS, len(eigenvalues) - 1)
    noise_variance = float(max(eigenvalues[n_components:].mean(), MIN_NOISE_VARIANCE))
    variances = np.maximum(eigenvalues[:n_components], noise_variance)
    axes = axes[:, :n_components]
    whitening = axes * (variances**-0.5 - noise_variance**-0.5)
    unlimited = Spread(
        mean=moments.mean.astype(np.float32),
        std=std.astype(np.float32),
        whitening=whitening.astype(np.float32),
        axes=axes.astype(np.float32),
        noise=noise_variance,
        limit=np.inf,
        magnitudes=np.quantile(_magnitudes(pixels), MAGNITUDE_QUANTILES).tolist(),
    )
    whitened = _whiten(unlimited, pixels - unlimited.mean)
    limit = np.quantile((whitened**2).sum(axis=1), FAMILIAR_SHARE, method="higher")
    return replace(unlimited, limit=float(limit) * LIMIT_MARGIN)


def compare_with(spread: Spread, pixels: Pixels) -> Comparison:
    """Compares pixels (n_pixels × n_features) with those that `spread` was fitted on."""
    whitened = _whiten(spread, pixels - spread.mean)
    is_outside = (whitened**2).sum(axis=1) > spread.limit
    darkest, typical, _ = spread.magnitudes
    magnitudes = _magnitudes(pixels)
    # Values far too small can lie inside the Gaussian, whose darkest corner is near zero.
    is_outside |= magnitudes < darkest / OTHER_SCALE
    return Comparison(
        unfamiliar=float(is_outside.mean()),
        gain=_common_gain(spread, whitened),
        magnitude=float(np.median(magnitudes)) / typical if typical else 1.0,
    )


def _common_gain(spread: Spread, whitened: NDArray[np.float64]) -> float | None:
    """The gain that would shift the pixels so far along the mean spectrum, if that is far."""
    direction = _whiten(spread, spread.mean)
    length = float(np.linalg.norm(direction))
    if length <= MIN_MEAN_LENGTH:
        return None
    shift = float(np.median(whitened @ direction)) / length
    return 1 + shift / length if abs(shift) > MIN_GAIN_SHIFT else None


def _whiten(spread: Spread, centred: Pixels) -> NDArray[np.float64]:
    """Centred pixels in coordinates where their length is their Mahalanobis distance."""
    standardized = centred.astype(np.float64) / spread.std
    return standardized * spread.noise**-0.5 + (standardized @ spread.whitening) @ spread.axes.T


def _magnitudes(pixels: Pixels) -> Pixels:
    """The mean absolute value of each pixel."""
    return np.abs(pixels).mean(axis=1)
