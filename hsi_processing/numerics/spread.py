"""Fits the spread of a training scene, and checks the pixels of another scene against it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask, Pixels
from ..core.spread import Spread
from .eigen import principal_axes
from .moments import Moments, safe_divisor

MAX_COMPONENTS = 16  # principal axes that are kept, so that a model holds no full covariance
MIN_NOISE_VARIANCE = 1e-6  # of standardized bands: keeps distances finite in a noise-free scene
FAMILIAR_SHARE = 0.999  # of the training scene's own pixels lie within the limit
TRUSTED_LIMITS = 2  # real scenes have long tails, so trust starts to fall only at twice the limit
TYPICAL_SHARE = 0.9  # of a class's pixels: the rest may be mislabelled
LIMIT_MARGIN = 1.001  # so that rounding cannot put the pixel that set the limit beyond it
MAGNITUDE_QUANTILES = (0.001, 0.5, 0.999)  # darkest, typical and brightest, without outliers
OTHER_SCALE = 5.0  # scenes differ by less in brightness; units differ by more
MIN_GAIN_SHIFT = 1  # standard deviations: a change of land cover seldom shifts a scene further
LARGE_GAIN = 0.15
MAX_MISMATCH = 0.08  # standard deviations: parts of a scene differ from the whole by more
MIN_MEAN_LENGTH = 3  # standard deviations: a mean nearer to zero gives a gain no clear direction


class Comparison(NamedTuple):
    """How a scene differs from the training scene."""

    unfamiliar: float  # the share of pixels outside the spread
    gain: float | None  # a common factor on all bands, where one stands out
    magnitude: float  # the scene's typical value over that of the training scene
    is_rescaled: bool  # it is like the training scene in all but a large gain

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
    limit = np.quantile(squared_mahalanobis(unlimited, pixels), FAMILIAR_SHARE, method="higher")
    return replace(unlimited, limit=float(limit) * LIMIT_MARGIN)


def compare_with(spread: Spread, pixels: Pixels) -> Comparison:
    """Compares pixels (n_pixels × n_features) with those that `spread` was fitted on."""
    whitened = _whiten(spread, pixels - spread.mean)
    is_outside = (whitened**2).sum(axis=1) > spread.limit
    _, typical, _ = spread.magnitudes
    magnitudes = _magnitudes(pixels)
    is_outside |= _is_too_dark(spread, pixels)
    rescaling = _rescaling(spread, pixels)
    return Comparison(
        unfamiliar=float(is_outside.mean()),
        gain=rescaling or _common_gain(spread, whitened),
        is_rescaled=rescaling is not None,
        magnitude=float(np.median(magnitudes)) / typical if typical else 1.0,
    )


def _rescaling(spread: Spread, pixels: Pixels) -> float | None:
    """A large gain without which each band would have its training mean and deviation.

    A scene with deep shade spreads so far towards zero that a darkened copy stays inside it.
    """
    moments = Moments.of(pixels, covariances=False)
    ours = np.concatenate([moments.mean, moments.std]) / np.tile(spread.std, 2)
    theirs = np.concatenate([spread.mean, spread.std]) / np.tile(spread.std, 2)
    gain = float(ours @ theirs / (theirs @ theirs))
    if gain <= 0 or abs(gain - 1) < LARGE_GAIN:
        return None
    mismatch = np.median(np.abs(ours / gain - theirs).reshape(2, -1), axis=1).max()
    return gain if mismatch < MAX_MISMATCH else None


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


def squared_mahalanobis(spread: Spread, pixels: Pixels) -> Pixels:
    """Of each pixel from the spread's mean, in float32 for speed."""
    standardized = (pixels - spread.mean) / spread.std
    whitened = standardized * np.float32(spread.noise**-0.5)
    whitened += (standardized @ spread.whitening) @ spread.axes.T
    return np.einsum("ij,ij->i", whitened, whitened)


def familiarity(spread: Spread, pixels: Pixels) -> Pixels:
    """1 for a pixel that is like those of the spread, falling to 0 far from them."""
    reach = np.float32(TRUSTED_LIMITS * spread.limit) + np.finfo(np.float32).tiny
    nearness = (reach / np.maximum(squared_mahalanobis(spread, pixels), reach)) ** 2
    return np.where(_is_too_dark(spread, pixels), np.float32(0), nearness)


def including_classes(spread: Spread, pixels: Pixels, classes: Indices) -> Spread:
    """With its limit wide enough for every labelled class, however rare that is in the scene."""
    distances = squared_mahalanobis(spread, pixels)
    typical = [
        np.quantile(distances[classes == index], TYPICAL_SHARE) for index in np.unique(classes)
    ]
    return replace(spread, limit=max(spread.limit, float(np.max(typical)) / TRUSTED_LIMITS))


def _is_too_dark(spread: Spread, pixels: Pixels) -> Mask:
    """Values far too small can lie inside the Gaussian, whose darkest corner is near zero."""
    darkest, _, _ = spread.magnitudes
    return _magnitudes(pixels) < darkest / OTHER_SCALE
