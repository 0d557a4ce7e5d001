"""Prediction intervals from held-out errors, which widen with a spectrum's distance from the plots.

This is conformal prediction with normalized residuals: a held-out error over its scale ranks
among the others as that of a new pixel would.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Mask, Pixels, Vector
from ..core.plots import measured_together
from ..core.stage import Transform
from ..numerics.distances import squared_distances
from ..numerics.eigen import principal_axes
from ..numerics.moments import Moments, safe_divisor
from .cross_validation import Folds

COVERAGE = 0.9
N_COMPONENTS = 16
MAX_LANDMARKS = 400  # plots that a distance is measured to, of each set of quantities
MIN_RELATIVE_VARIANCE = 1e-5  # of the first component's; less would amplify rounding


class HeldOutValues(NamedTuple):
    """Cross-validation of some quantities, on plots that have them all."""

    plots: Indices
    columns: Indices
    folds: Folds  # of those plots, every one of which is tested
    predicted: Pixels


@dataclass(frozen=True, kw_only=True)
class Uncertainty(Transform):
    """The half-width of each quantity's interval: factor × (offset + distance to a landmark)."""

    kind = "uncertainty"
    stored_fields = {
        "names": "names",
        "mean": "mean",
        "deviation": "std",
        "axes": "axes",
        "weights": "weights",
        "landmarks": "landmarks",
        "measured": "is_measured",
        "offsets": "offsets",
        "factors": "factors",
    }

    names: list[str]
    mean: Pixels
    std: Pixels
    axes: Pixels  # principal, of standardized pixels
    weights: Pixels  # of each component, and then of the length of what they leave
    landmarks: Pixels  # plots, as `place` gives them
    is_measured: Mask  # landmarks × quantities
    offsets: Pixels
    factors: Pixels  # NaN for a quantity with too few plots

    @property
    def n_outputs(self) -> int:
        return len(self.names)

    def feature_names(self) -> list[str]:
        return self.names

    def place(self, pixels: Pixels) -> Pixels:
        standardized = (pixels - self.mean) / self.std
        components = standardized @ self.axes
        # Not from the difference of two lengths, which is mostly rounding where little is left.
        left = standardized - components @ self.axes.T
        lengths = np.sqrt(np.einsum("ij,ij->i", left, left))
        return np.column_stack([components, lengths]) * self.weights

    @cached_property
    def _landmark_sets(self) -> list[tuple[Pixels, Indices]]:
        sets = measured_together(np.where(self.is_measured, 0.0, np.nan))
        return [(self.landmarks[rows], columns) for rows, columns in sets if rows.any()]

    def transform(self, pixels: Pixels) -> Pixels:
        places = self.place(pixels)
        used = slice(pixels.shape[1])  # as many components as bands leave nothing but rounding
        distances = np.zeros((len(pixels), self.n_outputs), np.float32)
        for landmarks, columns in self._landmark_sets:
            distances[:, columns] = _to_nearest(places[:, used], landmarks[:, used])[:, None]
        return self.factors * (self.offsets + distances)


def fit_uncertainty(
    sample: Pixels,
    spectra: Pixels,
    values: Vector,
    names: list[str],
    held_out: Sequence[HeldOutValues],
) -> Uncertainty:
    """`sample` is of the scene. `spectra` and `values` are those of the plots."""
    space = _uncalibrated(sample, names)
    places = space.place(spectra)
    is_measured = np.zeros(values.shape, bool)
    offsets, factors = space.offsets.copy(), space.factors.copy()
    for plots, columns, folds, predicted in held_out:
        is_landmark = np.arange(len(plots)) % math.ceil(len(plots) / MAX_LANDMARKS) == 0
        is_measured[np.ix_(plots[is_landmark], columns)] = True
        distances = np.empty(len(plots))
        for train, test in zip(folds.trains, folds.tests, strict=True):
            distances[test] = _to_nearest(places[plots[test]], places[plots[train & is_landmark]])
        offset = np.median(distances) or 1
        ratios = np.abs(predicted - values[np.ix_(plots, columns)]) / (offset + distances[:, None])
        offsets[columns] = offset
        # Weibull's plotting position, by which the k-th of n values lies above k / (n + 1).
        factors[columns] = np.quantile(ratios, COVERAGE, axis=0, method="weibull")
    is_kept = is_measured.any(axis=1)
    return replace(
        space,
        landmarks=places[is_kept],
        is_measured=is_measured[is_kept],
        offsets=offsets,
        factors=factors,
    )


def _uncalibrated(sample: Pixels, names: list[str]) -> Uncertainty:
    moments = Moments.of(sample)
    std = safe_divisor(moments.std)
    variances, axes = principal_axes(moments.covariance / np.outer(std, std))
    kept = np.append(variances[:N_COMPONENTS], variances[N_COMPONENTS:].sum())
    least = MIN_RELATIVE_VARIANCE * max(variances[0], 1)
    return Uncertainty(
        names=names,
        mean=moments.mean.astype(np.float32),
        std=std.astype(np.float32),
        axes=axes[:, :N_COMPONENTS].astype(np.float32),
        weights=(np.maximum(kept, least) ** -0.25).astype(np.float32),  # half-way to white
        landmarks=np.empty((0, len(kept)), np.float32),
        is_measured=np.empty((0, len(names)), bool),
        offsets=np.zeros(len(names), np.float32),
        factors=np.full(len(names), np.nan, np.float32),
    )


def _to_nearest(places: Pixels, landmarks: Pixels) -> Pixels:
    return np.sqrt(np.maximum(squared_distances(landmarks, places).min(axis=0), 0))
