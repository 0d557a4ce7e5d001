"""Trains the network, with validation inside the training pixels."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.arrays import Indices, Mask, Pixels
from ...core.runtime import progress
from ..tasks import Task
from .history import Epoch, History
from .layers import forward
from .layout import N_HIDDEN_UNITS, Layout
from .network import Network
from .objectives import objective_of
from .recipes import RECIPES
from .threads import one_thread

MAX_VALIDATED = 4000  # pixels; they are all scored after every epoch
VALIDATION_BATCH_SIZE = 256  # keeps the convolution's temporaries small
FULL_EPOCH_BATCHES = 150  # patience is counted in epochs of at least so many steps


class _Dataset(NamedTuple):
    inputs: Tensor  # pixels × bands, scaled
    targets: Tensor


class _Scores(NamedTuple):
    loss: float
    accuracy: float


class Training:
    """One run of a recipe on a task. It holds the run's random state, so it cannot be reused."""

    def __init__(self, task: Task, *, recipe: str, device: str, seed: int) -> None:
        self._recipe = RECIPES[recipe]()
        self._objective = objective_of(task, self._recipe.label_smoothing)
        self._device = device
        self._generator = torch.Generator().manual_seed(seed)

    def run(self, pixels: Pixels, is_validation: Mask, n_epochs: int) -> tuple[Network, History]:
        """Fits a network to the task's pixels (pixels × bands), less those that only validate.

        It has the weights of the epoch that validated best. With 0 epochs, the recipe decides.
        """
        train_rows = np.flatnonzero(~is_validation)
        validation_rows = np.flatnonzero(is_validation)
        validation_rows = validation_rows[:: len(validation_rows) // MAX_VALIDATED + 1]
        with one_thread():  # the matrices are too small to share out
            centre, unit = np.asarray(self._recipe.centre_and_unit(pixels), np.float32)
            scale = 1 / unit

            def dataset(rows: Indices) -> _Dataset:
                inputs = torch.from_numpy((pixels[rows] - centre) * scale)
                targets = torch.from_numpy(self._objective.targets[rows])
                return _Dataset(inputs.to(self._device), targets.to(self._device))

            weights, history = self._fit(dataset(train_rows), dataset(validation_rows), n_epochs)
        arrays = [weight.cpu().numpy() for weight in weights]
        return Network(centre, scale, *arrays), history

    def _fit(
        self, train: _Dataset, validation: _Dataset, n_epochs: int
    ) -> tuple[list[Tensor], History]:
        n_pixels, n_bands = train.inputs.shape
        n_batches = math.ceil(n_pixels / self._recipe.batch_size)
        n_epochs = n_epochs or self._recipe.default_epochs(n_batches)
        patience = self._recipe.patience * max(FULL_EPOCH_BATCHES / n_batches, 1)
        weights = self._initial_weights(n_bands)
        epochs: list[Epoch] = []
        best_weights = weights
        best_epoch = 0
        for epoch in range(n_epochs):
            schedule = [(epoch + (step + 0.5) / n_batches) / n_epochs for step in range(n_batches)]
            train_scores = self._train_epoch(weights, train, schedule)
            validation_scores = self._validate(weights, validation)
            epochs.append(Epoch(*train_scores, *validation_scores))
            # No NaN is worse, so without validation pixels the last epoch is kept.
            is_worse = validation_scores.loss > epochs[best_epoch].validation_loss
            if not is_worse:
                best_weights = [weight.detach().clone() for weight in weights]
                best_epoch = epoch
            progress((epoch + 1) / n_epochs)
            if epoch - best_epoch >= patience:
                break
        return best_weights, History(epochs, best_epoch=best_epoch + 1)

    def _initial_weights(self, n_bands: int) -> list[Tensor]:
        shapes = Layout.of(n_bands).weight_shapes(self._objective.n_outputs)
        weights = [self._recipe.initial_weights(shape, self._generator) for shape in shapes]
        return [weight.to(self._device).requires_grad_() for weight in weights]

    def _train_epoch(
        self, weights: list[Tensor], train: _Dataset, schedule: list[float]
    ) -> _Scores:
        """Updates the weights once per batch. `schedule` has the share of the run done at each."""
        order = torch.randperm(len(train.inputs), generator=self._generator).to(self._device)
        losses = []
        credit = []
        for batch, done in zip(order.tensor_split(len(schedule)), schedule, strict=True):
            targets = train.targets[batch]
            outputs = forward(weights, train.inputs[batch], self._dropout_mask(len(batch)))
            loss = self._objective.loss(outputs, targets)
            gradients = torch.autograd.grad(loss, weights)
            with torch.no_grad():
                self._recipe.update(weights, list(gradients), done)
                losses.append(loss.detach())
                credit.append(self._objective.credit(outputs, targets))
        return _Scores(
            loss=float(torch.stack(losses).mean()), accuracy=float(torch.cat(credit).mean())
        )

    def _dropout_mask(self, n_pixels: int) -> Tensor:
        dropout = self._recipe.dropout
        is_kept = torch.rand((n_pixels, N_HIDDEN_UNITS), generator=self._generator) >= dropout
        return is_kept.to(self._device) / (1 - dropout)

    def _validate(self, weights: list[Tensor], validation: _Dataset) -> _Scores:
        if not len(validation.inputs):
            return _Scores(loss=math.nan, accuracy=math.nan)
        with torch.no_grad():
            batches = validation.inputs.split(VALIDATION_BATCH_SIZE)
            outputs = torch.cat([forward(weights, batch) for batch in batches])
            loss = self._objective.loss(outputs, validation.targets)
            credit = self._objective.credit(outputs, validation.targets)
        return _Scores(loss=float(loss), accuracy=float(credit.mean()))
