"""Two ways to train the same network."""

import math
from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from ...core.arrays import Pixels, Vector
from ...numerics.moments import Moments, divisor


class Recipe(ABC):
    batch_size: int
    label_smoothing = 0.0
    dropout = 0.1
    patience: float  # epochs without a better validation score, after which training stops

    @abstractmethod
    def default_epochs(self, batches: int) -> int: ...

    @abstractmethod
    def centre_and_unit(self, pixels: Pixels) -> tuple[Vector, Vector]: ...

    @abstractmethod
    def initial(self, shape: tuple[int, ...], generator: torch.Generator) -> Tensor: ...

    @abstractmethod
    def update(self, weights: list[Tensor], gradients: list[Tensor], done: float) -> None:
        """One step, when the share `done` of all steps has been taken."""


class Paper(Recipe):
    """Plain gradient descent, as Hu et al. and Hariharan et al. describe it."""

    batch_size = 32
    patience = 60

    def default_epochs(self, batches: int) -> int:
        return max(600, 30_000 // batches)

    def centre_and_unit(self, pixels: Pixels) -> tuple[Vector, Vector]:
        low, high = np.asarray([pixels.min(axis=0), pixels.max(axis=0)], np.float64)
        return (low + high) / 2, divisor((high - low) / 2)

    def initial(self, shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
        return torch.empty(shape).uniform_(-0.05, 0.05, generator=generator)

    def update(self, weights: list[Tensor], gradients: list[Tensor], done: float) -> None:
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.sub_(gradient, alpha=0.01)


class Tuned(Recipe):
    """Z-scores, label smoothing, weight decay and orthogonalized momentum (Jordan's Muon).

    Neighbouring bands are nearly the same, so plain gradients point along a few directions only.
    Giving every direction of a step the same length lets the fine spectral detail be learnt too.
    """

    batch_size = 128
    label_smoothing = 0.1
    patience = math.inf  # the rate falls to zero on a schedule, and the best comes late
    GAIN = 2.0  # the deviation of a clean band, as the network sees it
    RATE, DECAY, MOMENTUM, WARM_UP = 0.01, 0.3, 0.9, 0.05

    def __init__(self) -> None:
        self._momenta: list[Tensor] = []

    def default_epochs(self, batches: int) -> int:
        steps = min(max(30 * batches, 400), 6000)
        return -(-steps // batches)

    def centre_and_unit(self, pixels: Pixels) -> tuple[Vector, Vector]:
        """Z-scores, less for noisy bands: those that the other bands predict worse than most."""
        moments = Moments.of(pixels)
        unit = divisor(moments.deviation)
        correlation = moments.covariance / np.outer(unit, unit) + 1e-5 * np.eye(len(unit))
        residuals = np.abs(np.linalg.inv(correlation).diagonal()) ** -0.5
        return moments.mean, unit * np.maximum(residuals / np.median(residuals), 1) / self.GAIN

    def initial(self, shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
        return (
            torch.randn(shape, generator=generator) / shape[1] ** 0.5
            if shape[1:]
            else torch.zeros(shape)
        )

    def update(self, weights: list[Tensor], gradients: list[Tensor], done: float) -> None:
        rate = self.RATE * min(done / self.WARM_UP, (1 - done) / (1 - self.WARM_UP))
        self._momenta = self._momenta or [torch.zeros_like(weight) for weight in weights]
        for weight, gradient, momentum in zip(weights, gradients, self._momenta, strict=True):
            step = gradient.lerp(momentum.lerp_(gradient, 1 - self.MOMENTUM), self.MOMENTUM)
            step = _orthogonal(step) if step.ndim == 2 else step / (step.norm() + 1e-12)
            weight.mul_(1 - rate * self.DECAY).sub_(step, alpha=rate * 0.3 * max(step.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """With all its singular values near 1, by Newton-Schulz iteration on the smaller side."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    gram = matrix @ matrix.T
    identity = factor = torch.eye(len(gram), device=matrix.device)
    for _ in range(5):
        turn = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315).add_(identity, alpha=3.4445)
        factor, gram = turn @ factor, turn @ gram @ turn
    return factor @ matrix
