"""How a training run went."""

from typing import NamedTuple


class Epoch(NamedTuple):
    """The scores after one pass over the training pixels. For values, an accuracy is R²."""

    loss: float
    accuracy: float
    validation_loss: float  # NaN where there were too few pixels to hold any back
    validation_accuracy: float


class History(NamedTuple):
    epochs: list[Epoch]
    best_epoch: int  # the epoch whose weights the model has, from 1
