"""From one score per class to classes and probabilities."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Indices, Pixels
from ..core.stage import Classifier


@dataclass(frozen=True)
class Softmax(Classifier):
    """Picks the highest of one score per class."""

    kind = "softmax"
    stored_fields = {"class_count": "n_classes", "sharpness": "sharpness"}

    n_classes: int
    sharpness: float

    @property
    def n_outputs(self) -> int:
        return self.n_classes

    def predict(self, pixels: Pixels) -> Indices:
        return pixels.argmax(axis=1)

    def probabilities(self, pixels: Pixels) -> Pixels:
        return softmax(pixels * np.float32(self.sharpness))


def softmax(scores: Pixels) -> Pixels:
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)
