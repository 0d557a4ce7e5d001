"""The confusion matrix and what follows from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Vector


def ratio(numerator: Any, denominator: Any) -> Any:
    """Divides numbers or arrays. 0 / 0 gives NaN, and no warning."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(numerator, denominator)


def cross_table(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Indices:
    """Counts how often each pair of a row and a column occurs, in a table of that shape."""
    cells = np.multiply(rows, shape[1], dtype=np.int64) + columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix, of pixels or of areas, and the scores that follow from it."""

    matrix: NDArray[Any]  # map classes in rows, reference classes in columns

    @staticmethod
    def of(mapped: NDArray[Any], reference: NDArray[Any], n_classes: int) -> "Confusion":
        return Confusion(cross_table(mapped, reference, (n_classes, n_classes)))

    @property
    def overall(self) -> float:
        """Overall accuracy: the share that the map has right."""
        return float(ratio(self.matrix.trace(), self.matrix.sum()))

    @property
    def users(self) -> Vector:
        """User's accuracy (precision) of each class."""
        return ratio(self.matrix.diagonal(), self.matrix.sum(axis=1))

    @property
    def producers(self) -> Vector:
        """Producer's accuracy (recall) of each class."""
        return ratio(self.matrix.diagonal(), self.matrix.sum(axis=0))

    @property
    def average(self) -> float:
        """The mean producer's accuracy of the classes that the reference has."""
        return float(np.nanmean(self.producers))

    @property
    def kappa(self) -> float:
        """Cohen's kappa: the agreement beyond what chance would give."""
        shares = self.matrix / self.matrix.sum()
        chance = shares.sum(axis=0) @ shares.sum(axis=1)
        return float(ratio(self.overall - chance, 1 - chance))

    @property
    def iou(self) -> Vector:
        """Intersection over union (the Jaccard index) of each class."""
        hits = self.matrix.diagonal()
        return ratio(hits, self.matrix.sum(axis=0) + self.matrix.sum(axis=1) - hits)

    @property
    def quantity_disagreement(self) -> float:
        """The error that wrong class totals force (Pontius and Millones 2011)."""
        excess = np.abs(self.matrix.sum(axis=0) - self.matrix.sum(axis=1)).sum()
        return float(excess / 2 / self.matrix.sum())

    @property
    def allocation_disagreement(self) -> float:
        """The rest of the error: classes in the right amounts, but in the wrong places."""
        return max(1 - self.overall - self.quantity_disagreement, 0)


def f1_of(iou: Any) -> Any:
    """The F1 score that goes with an intersection over union."""
    return 2 * iou / (1 + iou)
