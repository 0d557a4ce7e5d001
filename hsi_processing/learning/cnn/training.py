"""Trains the network, with validation inside the training pixels."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ...core.arrays import Indices, Mask, Pixels
from ...core.runtime import progress
from .history import Epoch, History
from .layers import forward
from .layout import HIDDEN_UNITS, KERNELS, Layout
from .network import Cnn
from .recipes import Paper, Recipe, Tuned
from .threads import one_thread

MAX_VALIDATED = 4000


class Examples(NamedTuple):
    inputs: Tensor
    classes: Tensor


def fit_cnn(
    pixels: Pixels,
    classes: Indices,
    n_classes: int,
    held: Mask,
    recipe_name: str,
    epochs: int,
    device: str,
    seed: int,
) -> tuple[Cnn, History]:
    """`held` pixels only validate. The weights are those of the epoch that validated best."""
    recipe = Tuned() if recipe_name == "tuned" else Paper()
    with one_thread():
        centre, unit = np.asarray(recipe.centre_and_unit(pixels), np.float32)
    scale = 1 / unit
    validated = np.flatnonzero(held)
    taught, checked = (
        Examples(
            *(
                torch.from_numpy(array).to(device)
                for array in ((pixels[which] - centre) * scale, classes[which])
            )
        )
        for which in (~held, validated[:: len(validated) // MAX_VALIDATED + 1])
    )
    layout, generator = Layout.of(pixels.shape[1]), torch.Generator().manual_seed(seed)
    matrices = (
        (KERNELS, layout.length),
        (HIDDEN_UNITS, KERNELS * layout.windows),
        (n_classes, HIDDEN_UNITS),
    )
    shapes = [shape for matrix in matrices for shape in (matrix, matrix[:1])]
    weights = [recipe.initial(shape, generator).to(device).requires_grad_() for shape in shapes]
    with one_thread():
        best, history = _train(weights, taught, checked, recipe, epochs, generator)
    return Cnn(centre, scale, *(weight.cpu().numpy() for weight in best)), history


def _train(
    weights: list[Tensor],
    taught: Examples,
    checked: Examples,
    recipe: Recipe,
    epochs: int,
    generator: torch.Generator,
) -> tuple[list[Tensor], History]:
    count, device = len(taught.classes), taught.inputs.device
    batches = math.ceil(count / recipe.batch_size)
    epochs = epochs or recipe.default_epochs(batches)
    # With few pixels an epoch is only a few steps, so patience is counted in full-sized epochs.
    patience = recipe.patience * max(150 / batches, 1)
    records: list[Epoch] = []
    best, best_epoch = weights, 0
    for epoch in range(epochs):
        losses, hits = [], []
        order = torch.randperm(count, generator=generator).to(device)
        for step, batch in enumerate(order.tensor_split(batches)):
            kept = torch.rand((len(batch), HIDDEN_UNITS), generator=generator) >= recipe.dropout
            scores = forward(weights, taught.inputs[batch], kept.to(device) / (1 - recipe.dropout))
            loss = cross_entropy(
                scores, taught.classes[batch], label_smoothing=recipe.label_smoothing
            )
            gradients = torch.autograd.grad(loss, weights)
            with torch.no_grad():
                recipe.update(weights, list(gradients), (epoch + (step + 0.5) / batches) / epochs)
                losses.append(loss.detach())
                hits.append(scores.argmax(dim=1) == taught.classes[batch])
        records.append(
            Epoch(
                float(torch.stack(losses).mean()),
                float(torch.cat(hits).float().mean()),
                *_validate(weights, checked, recipe),
            )
        )
        if not records[-1].validation_loss > records[best_epoch].validation_loss:  # or none is held
            best, best_epoch = [weight.detach().clone() for weight in weights], epoch
        progress((epoch + 1) / epochs)
        if epoch - best_epoch >= patience:
            break
    return best, History(records, best_epoch + 1)


def _validate(weights: list[Tensor], checked: Examples, recipe: Recipe) -> tuple[float, float]:
    if not len(checked.classes):
        return math.nan, math.nan
    with torch.no_grad():
        scores = torch.cat([forward(weights, part) for part in checked.inputs.split(256)])
        loss = cross_entropy(scores, checked.classes, label_smoothing=recipe.label_smoothing)
        return float(loss), float((scores.argmax(dim=1) == checked.classes).float().mean())
