"""From one score per class to classes and probabilities."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Indices, Pixels
from ..core.stage import Classifier


def softmax(scores: Pixels, inverse_temperature: float = 1.0) -> Pixels:
    """Turns scores (pixels × classes) into probabilities, bolder as the temperature falls."""
    from scipy import special  # slow to import, and a map alone needs no probabilities

    return special.softmax(scores * np.float32(inverse_temperature), axis=1)


@dataclass(frozen=True)
class Softmax(Classifier):
    """Classifies pixels whose features are already one score per class."""

    kind = "softmax"
    stored_fields = {"class_count": "n_classes", "sharpness": "inverse_temperature"}

    n_classes: int
    inverse_temperature: float

    @property
    def n_outputs(self) -> int:
        return self.n_classes

    def predict(self, pixels: Pixels) -> Indices:
        return pixels.argmax(axis=1)

    def probabilities(self, pixels: Pixels) -> Pixels:
        return softmax(pixels, self.inverse_temperature)
