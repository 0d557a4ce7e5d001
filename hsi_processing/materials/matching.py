"""Each pixel's best material. Every method is an angle, each in a space of its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels, Vector
from ..core.library import Library
from ..core.stage import Classifier
from ..numerics.eigen import principal_axes
from ..numerics.moments import Moments

THRESHOLD_PIXELS = 1500  # whose angles to each other show what a close match is in this scene
UNLIKE_QUANTILE = 0.75  # of those angles; above the median, as one material may cover half a scene
REACH = 0.5  # of the way from the angle between like pixels to that between unlike ones
FENCE = 6  # median absolute deviations of the best angles: four standard deviations
MIN_REACH = 0.5  # of that way's end; where most pixels are pure, mixed ones are still no outliers
FALSE_ALARMS = 0.001  # of ACE, among pixels of Gaussian background
MIN_VARIANCE = 1e-9  # of the largest; an axis with less is only rounding
SMALL_ANGLE = 0.01  # radians; below it, a float32 cosine is too near 1 to give the angle well


@dataclass(frozen=True, kw_only=True)
class Matcher(Classifier):
    """Its scores are angles in radians, correlations of absorption depths, or ACE's."""

    kind = "matcher"
    stored_fields = {
        "method": "method",
        "spectra": "spectra",
        "firsts": "firsts",
        "positions": "positions",
        "centre": "centre",
        "whitening": "whitening",
        "threshold": "threshold",
    }
    gives_probabilities = False

    method: str  # "angle", "continuum" or "ace"
    spectra: Pixels  # in order of class
    firsts: Indices  # of each class's spectra
    positions: Vector  # of the bands, for the continuum
    centre: Pixels  # of the background, for ACE
    whitening: Pixels
    threshold: float  # the worst score that still matches

    @property
    def n_outputs(self) -> int:
        return len(self.firsts)

    def vectors(self, pixels: Pixels) -> Pixels:
        """Pixels in the space where the method takes angles."""
        if self.method == "ace":
            return (pixels - self.centre) @ self.whitening
        if self.method == "angle":
            return pixels
        from ..numerics.hull import remove_continuum

        removed = remove_continuum(pixels, self.positions)
        removed -= removed.mean(axis=1, keepdims=True)
        return removed

    @cached_property
    def _references(self) -> Pixels:
        return unit_vectors(self.vectors(self.spectra).astype(np.float64))

    def cosines(self, pixels: Pixels) -> Pixels:
        """Spectra × pixels, in the pixels' precision."""
        vectors = self.vectors(pixels)
        cosines = self._references.astype(vectors.dtype) @ vectors.T
        cosines /= _lengths(vectors)
        return cosines

    def _best_of_each_class(self, values: Pixels) -> Pixels:
        if len(values) == self.n_outputs:
            return values
        return np.array([part.max(axis=0) for part in np.split(values, self.firsts[1:])])

    def _choose(self, cosines: Pixels) -> Indices:
        """ACE squares its cosine, but a pixel on the far side of the background is no match."""
        to_cosine = {"angle": np.cos, "ace": np.sqrt}.get(self.method, float)
        by_class = self._best_of_each_class(cosines)
        best = by_class.argmax(axis=0)
        return np.where(by_class.max(axis=0) >= to_cosine(self.threshold), best, -1)

    def _scores(self, cosines: Pixels) -> Pixels:
        if self.method == "ace":
            return self._best_of_each_class(cosines**2).T
        best = self._best_of_each_class(cosines).clip(-1, 1).T
        return np.arccos(best) if self.method == "angle" else best

    def _judge(self, pixels: Pixels, *judges: Callable[[Pixels], Any]) -> list[NDArray[Any]]:
        """What each makes of the cosines, which for small angles are taken in double precision."""
        cosines = self.cosines(pixels)
        results = [judge(cosines) for judge in judges]
        if self.method == "angle":
            close = np.flatnonzero(cosines.max(axis=0) > np.cos(SMALL_ANGLE))
            precise = self.cosines(pixels[close].astype(np.float64))
            for result, judge in zip(results, judges, strict=True):
                result[close] = judge(precise)
        return results

    def predict(self, pixels: Pixels) -> Indices:
        return self._judge(pixels, self._choose)[0]

    def probabilities(self, pixels: Pixels) -> Pixels:
        return self._judge(pixels, self._scores)[0]

    def rate(self, pixels: Pixels) -> tuple[Indices, Pixels]:
        classes, scores = self._judge(pixels, self._choose, self._scores)
        return classes, scores


def _lengths(vectors: Pixels) -> Pixels:
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), np.finfo(np.float32).tiny)


def unit_vectors(vectors: Pixels) -> Pixels:
    return vectors / _lengths(vectors)[:, None]


def fit_matcher(
    library: Library,
    method: str,
    positions: Vector,
    sample: Pixels,
    *,
    background: Moments | None,
    threshold: float | None,
) -> Matcher:
    """Without a `threshold`, one is taken from the scene's `sample`. ACE needs its `background`."""
    centre, whitening = np.empty(0), np.empty((0, 0))
    if background:
        variances, axes = principal_axes(background.covariance)
        is_real = variances > MIN_VARIANCE * variances[0]
        centre, whitening = background.mean, axes[:, is_real] / np.sqrt(variances[is_real])
    matcher = Matcher(
        method=method,
        spectra=library.spectra,
        firsts=library.firsts,
        positions=positions,
        centre=centre.astype(np.float32),
        whitening=whitening.astype(np.float32),
        threshold=threshold or 0.0,
    )
    if threshold is not None:
        return matcher
    return replace(matcher, threshold=_threshold(matcher, sample))


def _threshold(matcher: Matcher, sample: Pixels) -> float:
    """A match is far closer than unlike pixels are, and no outlier among the scene's matches."""
    if matcher.method == "ace":
        from scipy.special import betaincinv

        # By chance, the squared cosine has a beta distribution, and half the cosines are positive.
        n_axes = max(matcher.whitening.shape[1], 2)
        chance = 2 * FALSE_ALARMS / len(matcher.spectra)
        return float(betaincinv(1 / 2, (n_axes - 1) / 2, 1 - chance))
    vectors = unit_vectors(matcher.vectors(sample[:: len(sample) // THRESHOLD_PIXELS + 1]))
    cosines = (vectors @ vectors.T).clip(-1, 1)
    unlike = np.arccos(np.quantile(cosines[::5], 1 - UNLIKE_QUANTILE))
    np.fill_diagonal(cosines, -1)
    like = np.arccos(np.median(cosines.max(axis=1)))
    angle = float(like + REACH * (unlike - like))
    best = np.arccos(matcher.cosines(sample).max(axis=0).clip(-1, 1))
    fence = np.median(best) + FENCE * np.median(np.abs(best - np.median(best)))
    angle = min(angle, max(float(fence), MIN_REACH * angle))
    return angle if matcher.method == "angle" else float(np.cos(angle))
