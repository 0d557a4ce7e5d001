"""Two ways to train the same network."""

import math
from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from ...core.arrays import Pixels, Vector
from ...numerics.moments import Moments, safe_divisor

EPSILON = 1e-12  # keeps a zero gradient from being divided by zero
# Muon's Newton-Schulz iteration, which maps a singular value s to a s + b s³ + c s⁵.
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEPS = 5


class Recipe(ABC):
    """Scaling, initial weights and an optimizer. An instance serves one training."""

    batch_size: int
    label_smoothing = 0.0  # for classes only
    dropout = 0.1  # of the hidden units
    patience: float  # epochs without a better validation loss, after which training stops

    @abstractmethod
    def default_epochs(self, n_batches: int) -> int:
        """How many epochs to run, when each has so many batches."""

    @abstractmethod
    def centre_and_unit(self, pixels: Pixels) -> tuple[Vector, Vector]:
        """For each band: what to subtract from the pixels, and what to divide them by."""

    @abstractmethod
    def initial_weights(self, shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
        """A layer's matrix (outputs × inputs) or bias, before training."""

    @abstractmethod
    def update(self, weights: list[Tensor], gradients: list[Tensor], done: float) -> None:
        """Moves the weights by one step, when the share `done` of all steps has been taken."""


class Paper(Recipe):
    """Plain gradient descent, as Hu et al. and Hariharan et al. describe it."""

    batch_size = 32
    patience = 60
    LEARNING_RATE = 0.01
    INITIAL_RANGE = 0.05
    EPOCHS = 600
    MIN_STEPS = 30_000  # few pixels make short epochs, and so need more of them

    def default_epochs(self, n_batches: int) -> int:
        return max(self.EPOCHS, self.MIN_STEPS // n_batches)

    def centre_and_unit(self, pixels: Pixels) -> tuple[Vector, Vector]:
        """Scales each band to run from −1 to 1."""
        low = pixels.min(axis=0).astype(np.float64)
        high = pixels.max(axis=0).astype(np.float64)
        return (low + high) / 2, safe_divisor((high - low) / 2)

    def initial_weights(self, shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
        weights = torch.empty(shape)
        return weights.uniform_(-self.INITIAL_RANGE, self.INITIAL_RANGE, generator=generator)

    def update(self, weights: list[Tensor], gradients: list[Tensor], done: float) -> None:
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.sub_(gradient, alpha=self.LEARNING_RATE)


class Tuned(Recipe):
    """Z-scores, label smoothing, weight decay and orthogonalized momentum (Jordan's Muon).

    Neighbouring bands are nearly the same, so plain gradients point along a few directions only.
    Giving every direction of a step the same length lets the fine spectral detail be learnt too.
    """

    batch_size = 128
    label_smoothing = 0.1
    patience = math.inf  # the rate falls to zero on a schedule, and the best comes late
    EPOCHS = 30
    MIN_STEPS = 400  # few pixels make short epochs, and so need more of them
    MAX_STEPS = 6000  # bounds the time that many pixels take
    GAIN = 2.0  # the deviation of a clean band, as the network sees it
    JITTER = 1e-5  # lets the correlations be inverted when bands are constant or repeated
    PEAK_LEARNING_RATE = 0.01
    WARM_UP = 0.05  # the share of the steps over which the rate rises to its peak
    WEIGHT_DECAY = 0.3
    MOMENTUM = 0.9
    STEP_RMS = 0.3  # of a step's elements, in learning rates, whatever the layer's shape

    def __init__(self) -> None:
        self._momenta: list[Tensor] = []

    def default_epochs(self, n_batches: int) -> int:
        n_steps = min(max(self.EPOCHS * n_batches, self.MIN_STEPS), self.MAX_STEPS)
        return math.ceil(n_steps / n_batches)

    def centre_and_unit(self, pixels: Pixels) -> tuple[Vector, Vector]:
        """Z-scores, scaled down for noisy bands: those that the others predict worse than most."""
        moments = Moments.of(pixels)
        deviation = safe_divisor(moments.std)
        correlation = moments.covariance / np.outer(deviation, deviation)
        precision = np.linalg.inv(correlation + self.JITTER * np.eye(len(deviation)))
        residuals = np.abs(precision.diagonal()) ** -0.5
        noisiness = np.maximum(residuals / np.median(residuals), 1)
        return moments.mean, deviation * noisiness / self.GAIN

    def initial_weights(self, shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
        if len(shape) == 1:  # a bias
            return torch.zeros(shape)
        n_inputs = shape[1]
        return torch.randn(shape, generator=generator) / n_inputs**0.5

    def update(self, weights: list[Tensor], gradients: list[Tensor], done: float) -> None:
        rising = done / self.WARM_UP
        falling = (1 - done) / (1 - self.WARM_UP)
        rate = self.PEAK_LEARNING_RATE * min(rising, falling)
        if not self._momenta:
            self._momenta = [torch.zeros_like(weight) for weight in weights]
        for weight, gradient, momentum in zip(weights, gradients, self._momenta, strict=True):
            momentum.lerp_(gradient, 1 - self.MOMENTUM)
            nesterov = gradient.lerp(momentum, self.MOMENTUM)
            step = _orthogonalized(nesterov) if nesterov.ndim == 2 else _normalized(nesterov)
            weight.mul_(1 - rate * self.WEIGHT_DECAY)
            weight.sub_(step, alpha=rate * self.STEP_RMS * max(step.shape) ** 0.5)


RECIPES: dict[str, type[Recipe]] = {"tuned": Tuned, "paper": Paper}


def _normalized(tensor: Tensor) -> Tensor:
    return tensor / (tensor.norm() + EPSILON)


def _orthogonalized(matrix: Tensor) -> Tensor:
    """Brings all of a matrix's singular values near 1, by iterating on its smaller Gram matrix."""
    n_rows, n_columns = matrix.shape
    if n_rows > n_columns:
        return _orthogonalized(matrix.T).T
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    matrix = _normalized(matrix)
    gram = matrix @ matrix.T
    identity = torch.eye(n_rows, device=matrix.device)
    product = identity
    for _ in range(NEWTON_SCHULZ_STEPS):
        factor = torch.addmm(gram, gram, gram, beta=b, alpha=c)  # b G + c G²
        factor.add_(identity, alpha=a)
        product = factor @ product
        gram = factor @ gram @ factor
    return product @ matrix
