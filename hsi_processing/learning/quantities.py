"""Learns several quantities, each from the plots that have it, as one model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

import numpy as np

from ..core.arrays import Indices, Mask, Pixels, Vector
from ..core.plots import measured_together
from ..core.runtime import part_of_progress
from ..core.stage import Regressor
from ..core.targets import Examples, Measurements, Targets
from ..numerics.simplex import nearest_on_simplex
from .learner import Fit, Learner

WHOLES = (1, 100)  # of fractions, and of percentages
WHOLE_TOLERANCE = 0.035  # parts that were rounded or estimated one by one miss their whole


@dataclass(frozen=True, kw_only=True)
class Quantities(Regressor):
    """Ends a regression: names its outputs, and keeps them to what they can be."""

    kind = "quantities"
    stored_fields = {"names": "names", "lows": "lows", "highs": "highs", "whole": "whole"}

    names: list[str]
    lows: Pixels
    highs: Pixels
    whole: int  # what they sum to, or 0 if they are not parts of one

    @property
    def n_outputs(self) -> int:
        return len(self.names)

    def feature_names(self) -> list[str]:
        return self.names

    def predict(self, pixels: Pixels) -> Pixels:
        if self.whole:
            pixels = nearest_on_simplex(pixels, self.whole)
        return np.clip(pixels, self.lows, self.highs)


def whole_of(values: Vector) -> int:
    """1 or 100 if each row's values are the parts of that whole, and otherwise 0."""
    if values.shape[1] < 2 or not (values >= 0).all():
        return 0
    sums = values.sum(axis=1)
    return next((whole for whole in WHOLES if np.allclose(sums, whole, rtol=WHOLE_TOLERANCE)), 0)


def _natural_limits(values: Vector, names: list[str]) -> Quantities:
    """No limit is taken from the extremes of the plots, which the scene may well pass."""
    highs = np.full(len(names), np.inf, np.float32)
    for whole in WHOLES:
        is_reached = (values == whole).sum(axis=0) > 1
        highs[is_reached & (np.nanmax(values, axis=0) == whole)] = whole
    lows = np.where(np.nanmin(values, axis=0) >= 0, 0, -np.inf).astype(np.float32)
    return Quantities(names=names, lows=lows, highs=highs, whole=whole_of(values))


def _no_limits(names: list[str]) -> Quantities:
    highs = np.full(len(names), np.inf, np.float32)
    return Quantities(names=names, lows=-highs, highs=highs, whole=0)


@dataclass(frozen=True)
class QuantityFit(Fit):
    fits: Sequence[Fit]
    columns: Sequence[Indices]  # of the quantities that each fit has

    def predict(self, pixels: Pixels) -> Pixels:
        values = np.hstack([fit.predict(pixels) for fit in self.fits])
        return cast(Regressor, self.predictor).predict(
            values[:, np.argsort(np.concatenate(self.columns))]
        )


@dataclass(frozen=True, kw_only=True)
class QuantityLearner(Learner[QuantityFit]):
    """Takes `Measurements` with NaN for blanks. Its features are those of `learner`."""

    learner: Learner[Fit]  # whose fits must all have the same features
    # Which quantities share a fit: any with the same blanks, only the parts of a whole, or none.
    sharing: Literal["any", "parts", "none"]
    keeps_limits: bool

    def fit(self, examples: Examples[Targets]) -> QuantityFit:
        measured = cast(Measurements, examples.targets)
        values = np.asarray(measured.values, np.float64)
        groups = self._groups(values)
        fits = []
        for index, (rows, columns) in enumerate(groups):
            own = replace(examples, targets=measured.of_quantities(columns)).subset(rows)
            with part_of_progress(index, len(groups)):
                fits.append(self.learner.fit(own))
        columns_of_fits = [columns for _, columns in groups]
        predictors: list[Any] = [fit.predictor for fit in fits]
        regressor = predictors[0].joined(predictors, columns_of_fits)
        names = list(measured.names)
        limits = _natural_limits(values, names) if self.keeps_limits else _no_limits(names)
        return QuantityFit((*fits[0].features, regressor), limits, fits, columns_of_fits)

    def _groups(self, values: Vector) -> list[tuple[Mask, Indices]]:
        if self.sharing == "any" or (self.sharing == "parts" and whole_of(values)):
            return measured_together(values)
        return [(np.isfinite(column), np.array([at])) for at, column in enumerate(values.T)]
