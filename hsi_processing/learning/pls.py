"""Partial least squares regression, with its components chosen by cross-validation."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..assessment.folds import spatial_folds
from ..core.arrays import Indices, Pixels, Vector
from ..core.stage import Regressor
from ..core.targets import Examples, Targets
from .learner import Fit, Learner

MAX_COMPONENTS = 20  # the usual limit in spectroscopy
MAX_FITTED = 5000  # examples; more hardly change a linear model


@dataclass(frozen=True)
class Linear(Regressor):
    """(pixels − centre) @ weights + bias."""

    kind = "linear"
    stored_fields = {"centre": "centre", "weights": "weights", "bias": "bias"}

    centre: Pixels
    weights: Pixels  # features × quantities
    bias: Pixels

    @property
    def n_outputs(self) -> int:
        return len(self.bias)

    def predict(self, pixels: Pixels) -> Pixels:
        return (pixels - self.centre) @ self.weights + self.bias

    @staticmethod
    def joined(parts: Sequence["Linear"], columns: Sequence[Indices]) -> "Linear":
        centre = parts[0].centre
        order = np.argsort(np.concatenate(columns))
        weights = np.hstack([part.weights for part in parts])
        bias = np.concatenate([part.predict(centre) for part in parts])
        return Linear(centre, weights[:, order], bias[order])


@dataclass(frozen=True)
class PlsFit(Fit):
    n_components: int
    importance: Vector  # of each feature, as its VIP: their squares average 1


@dataclass(frozen=True, kw_only=True)
class PlsLearner(Learner[PlsFit]):
    """Of one quantity, on standardized features, as scikit-learn's `PLSRegression` has it."""

    def fit(self, examples: Examples[Targets]) -> PlsFit:
        examples = examples.thinned(MAX_FITTED, self.seed)
        pixels = examples.pixels.astype(np.float64)
        (values,) = examples.targets.matrix.astype(np.float64).T
        folds = spatial_folds(examples.coordinates, examples.targets.strata, self.seed)
        errors = sum(_squared_errors(pixels, values, folds == fold) for fold in np.unique(folds))
        n_components = int(np.argmin(errors)) + 1
        model = _fit(pixels, values, n_components)
        weights = np.zeros((pixels.shape[1], 1)) if model is None else model.coef_.T
        parts = pixels.mean(axis=0), weights, values.mean(keepdims=True)
        predictor = Linear(*(np.array(part, np.float32) for part in parts))
        importance = np.zeros(len(weights)) if model is None else _importance(model)
        return PlsFit(self.features, predictor, n_components, importance)


def _fit(pixels: Vector, values: Vector, most: int) -> Any:
    """With up to `most` components. None where there is nothing to learn."""
    from sklearn.cross_decomposition import PLSRegression

    if not np.ptp(values):
        return None
    n_varying = int(np.count_nonzero(np.ptp(pixels, axis=0)))
    n_components = min(most, n_varying, len(np.unique(pixels.sum(axis=1))) - 1)
    if not n_components:
        return None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "[yY] residual is constant")  # fewer fit it exactly
        return PLSRegression(n_components).fit(pixels, values)


def _squared_errors(pixels: Vector, values: Vector, is_held: Any) -> Vector:
    """Summed over the held-out examples, for each number of components."""
    train = values[~is_held]
    model = _fit(pixels[~is_held], train, MAX_COMPONENTS)
    if model is None:
        return np.zeros(MAX_COMPONENTS)
    # The first components of a large model are those of a smaller one.
    terms = model.transform(pixels[is_held]) * model.y_loadings_
    predicted = train.mean() + train.std(ddof=1) * terms.cumsum(axis=1)
    errors = ((predicted - values[is_held, None]) ** 2).sum(axis=0)
    return np.pad(errors, (0, MAX_COMPONENTS - len(errors)), mode="edge")


def _importance(model: Any) -> Vector:
    """Variable importance in projection: squared weights, by what each component explains."""
    explained = model.y_loadings_[0] ** 2 * (model.x_scores_**2).sum(axis=0)
    weights = model.x_weights_
    return np.sqrt(len(weights) * (weights**2 @ explained) / explained.sum())
