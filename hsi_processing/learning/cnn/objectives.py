"""What training minimizes: cross-entropy for classes, and squared error for values."""

from abc import ABC, abstractmethod
from typing import Any

from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

from ...core.targets import Labels
from ..tasks import Classification, Regression, Task


class Objective(ABC):
    """Judges a network's outputs (pixels × outputs) against some rows of `targets`."""

    targets: NDArray[Any]  # a row for each pixel
    n_outputs: int

    @abstractmethod
    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The mean loss of the pixels."""

    @abstractmethod
    def credit(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """A score for each pixel, whose mean is the accuracy, or R²."""


class CrossEntropy(Objective):
    def __init__(self, labels: Labels, label_smoothing: float) -> None:
        self.targets = labels.classes
        self.n_outputs = labels.n_classes
        self.label_smoothing = label_smoothing

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return cross_entropy(outputs, targets, label_smoothing=self.label_smoothing)

    def credit(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return (outputs.argmax(dim=1) == targets).float()


class SquaredError(Objective):
    def __init__(self, task: Regression) -> None:
        self.targets = task.matrix
        self.n_outputs = self.targets.shape[1]

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return mse_loss(outputs, targets)

    def credit(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return 1 - (outputs - targets).square().mean(dim=1)


def objective_of(task: Task, label_smoothing: float) -> Objective:
    if isinstance(task, Classification):
        return CrossEntropy(task.labels, label_smoothing)
    return SquaredError(task)
