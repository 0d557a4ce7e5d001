"""How learning classes differs from learning values, so that each learner is written once.

A learner fits its outputs to `matrix`, and has the task judge them. Only its last act, making a
classifier or a regressor, depends on which task it has.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels, Vector
from ..core.targets import Labels, Measurements, Targets
from ..numerics.moments import safe_divisor

MARGIN_SOFTNESS = 0.1  # near misses and near hits count in part, which steadies a choice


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
    def accuracy(self, outputs: Pixels) -> float:
        """The share of right classes, or R² averaged over the quantities."""

    @abstractmethod
    def merit(self, outputs: Pixels) -> float:
        """A figure to choose among models by: at most 1, and smooth in the outputs."""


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

    def accuracy(self, outputs: Pixels) -> float:
        return float((self.margins(outputs) > 0).mean())

    def merit(self, outputs: Pixels) -> float:
        return float(np.tanh(self.margins(outputs) / MARGIN_SOFTNESS).mean())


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

    def accuracy(self, outputs: Pixels) -> float:
        return float(self.margins(outputs).mean())

    def merit(self, outputs: Pixels) -> float:
        return self.accuracy(outputs)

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
