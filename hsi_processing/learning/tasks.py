"""How learning classes differs from learning values, so that each learner is written once.

A learner fits its outputs to `matrix`, and has the task judge them. Only its last act, making a
classifier or a regressor, depends on which task it has.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels, Vector
from ..core.targets import Labels, Measurements, Targets
from ..numerics.moments import safe_divisor
from .softmax import softmax

# Turns scores of about 0 to 1 into probabilities, where no held-out patch says otherwise.
PRIOR_INVERSE_TEMPERATURE = 7.0
MIN_ERROR_VARIANCE = 1e-8  # of z-scores; less is rounding


class Loss(NamedTuple):
    """With its derivatives."""

    value: float
    by_output: Vector  # pixels × outputs
    by_log_temperature: float  # by the logarithm of the inverse temperature


class _Task(ABC):
    """The targets of some pixels. Every `outputs` is pixels × outputs, in the units of `matrix`."""

    @property
    @abstractmethod
    def matrix(self) -> Pixels:
        """The ideal outputs: class indicators, or z-scores."""

    @abstractmethod
    def subset(self, rows: Indices) -> "Task":
        """The task on some of its pixels, in the same units."""

    @abstractmethod
    def credit(self, predicted: NDArray[Any]) -> NDArray[Any]:
        """Scores each pixel's predicted class or values. The mean is the accuracy, or R²."""

    @abstractmethod
    def margins(self, outputs: Pixels) -> Pixels:
        """How well each pixel is fitted. Higher is better."""

    @abstractmethod
    def loss(
        self, outputs: Pixels, inverse_temperature: float, weights: Vector, floor: float
    ) -> Loss:
        """The negative log-likelihood of the targets, with a weight for each pixel.

        `floor` is added to the likelihood of each class, which bounds the loss of a wrong label.
        """

    def prior_inverse_temperature(self, outputs: Pixels) -> float:
        """Where the search for one starts, given some held-out outputs."""
        return PRIOR_INVERSE_TEMPERATURE

    def in_measured_units(self, weights: Pixels, bias: Pixels) -> tuple[Pixels, Pixels]:
        """A last layer (inputs × outputs) that puts out the targets' own units, not `matrix`'s."""
        return weights, bias


@dataclass(frozen=True)
class Classification(_Task):
    labels: Labels

    @property
    def matrix(self) -> Pixels:
        return self.labels.matrix

    def subset(self, rows: Indices) -> "Classification":
        return Classification(self.labels.subset(rows))

    def credit(self, predicted: NDArray[Any]) -> NDArray[Any]:
        return predicted == self.labels.classes

    def margins(self, outputs: Pixels) -> Pixels:
        """By how much each pixel's own class leads the best other one."""
        own_class = (np.arange(len(outputs)), self.labels.classes)
        others = outputs.copy()
        others[own_class] = -np.inf
        return outputs[own_class] - others.max(axis=1)

    def loss(
        self, outputs: Pixels, inverse_temperature: float, weights: Vector, floor: float
    ) -> Loss:
        probabilities = softmax(outputs, inverse_temperature)
        own = probabilities[np.arange(len(outputs)), self.labels.classes]
        by_logit = (probabilities - self.matrix) * (weights * own / (own + floor))[:, None]
        return Loss(
            value=float(-weights @ np.log(own + floor)),
            by_output=inverse_temperature * by_logit,
            by_log_temperature=inverse_temperature * float((by_logit * outputs).sum()),
        )


@dataclass(frozen=True)
class Regression(_Task):
    """Works in z-scores, so that every quantity counts alike, whatever its unit."""

    values: Pixels  # pixels × quantities, as measured
    mean: Vector
    std: Vector  # 0 for a constant quantity

    @property
    def matrix(self) -> Pixels:
        return self._standardized(self.values)

    def subset(self, rows: Indices) -> "Regression":
        return replace(self, values=self.values[rows])

    def credit(self, predicted: NDArray[Any]) -> NDArray[Any]:
        return self.margins(self._standardized(predicted))

    def margins(self, outputs: Pixels) -> Pixels:
        """1 less each pixel's mean squared error."""
        return 1 - ((outputs - self.matrix) ** 2).mean(axis=1)

    def loss(
        self, outputs: Pixels, inverse_temperature: float, weights: Vector, floor: float
    ) -> Loss:
        """Of Gaussian errors, whose precision is the inverse temperature."""
        errors = outputs - self.matrix
        squares = inverse_temperature * float(weights @ (errors**2).mean(axis=1))
        return Loss(
            value=(squares - weights.sum() * np.log(inverse_temperature)) / 2,
            by_output=inverse_temperature * errors * weights[:, None] / errors.shape[1],
            by_log_temperature=(squares - weights.sum()) / 2,
        )

    def prior_inverse_temperature(self, outputs: Pixels) -> float:
        return 1 / max(float(((outputs - self.matrix) ** 2).mean()), MIN_ERROR_VARIANCE)

    def in_measured_units(self, weights: Pixels, bias: Pixels) -> tuple[Pixels, Pixels]:
        """Rescales a last layer (inputs × quantities) to put out values in place of z-scores."""
        new_weights = weights * self.std
        new_bias = bias * self.std + self.mean
        return new_weights.astype(np.float32), new_bias.astype(np.float32)

    def _standardized(self, values: Pixels) -> Pixels:
        return ((values - self.mean) / safe_divisor(self.std)).astype(np.float32)


Task = Classification | Regression


def task_of(targets: Targets) -> Task:
    """Classification for `Labels`, and regression for `Measurements`."""
    if isinstance(targets, Labels):
        return Classification(targets)
    if isinstance(targets, Measurements):
        mean = targets.values.mean(axis=0, dtype=np.float64)
        deviation = targets.values.std(axis=0, dtype=np.float64)
        return Regression(targets.values, mean, deviation)
    raise TypeError(f"nothing learns {type(targets).__name__}")
