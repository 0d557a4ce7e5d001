"""Makes a classifier's probabilities match how often it is right."""

import numpy as np

from ..core.arrays import Pixels
from .softmax import softmax

INVERSE_TEMPERATURES = np.geomspace(2, 30, num=12).tolist()  # for scores of about 0 to 1
PROBABILITY_FLOOR = 1e-4  # bounds the loss of one wrongly labelled pixel


def fit_inverse_temperature(scores: Pixels, indicators: Pixels) -> float:
    """The softmax factor that gives held-out scores the least log loss.

    Both arrays are pixels × classes. `indicators` is 1 at each pixel's true class, and else 0.
    """
    is_true_class = indicators == 1

    def log_loss(inverse_temperature: float) -> float:
        likelihoods = softmax(scores, inverse_temperature)[is_true_class]
        return float(-np.log(likelihoods + PROBABILITY_FLOOR).mean())

    return min(INVERSE_TEMPERATURES, key=log_loss)
