"""What held-out patches say of a map's accuracy on the rest of its scene."""

import numpy as np
from scipy.special import stdtrit

from ..core.arrays import Indices, Mask
from .intervals import Estimate, wilson

FULL_PATCH = 9  # pixels; a smaller patch may be a crumb of another, and so counts in part
QUANTILE = 0.95  # of Student's t: a two-sided 90% interval
MAX_SAMPLES_PER_UNIT = 4  # however alike the units happen to score
MAX_SAMPLES = 50  # however many patches there are, the unlabelled part of a scene may differ
# The map learns from all the labels, and each fold from only some, so the map may do better.
GAIN_FROM_ALL_LABELS = 0.06


def expected_accuracy(hits: Mask, units: Indices) -> Estimate:
    """The mean accuracy of some patches or regions, each counting alike, and its likely range.

    The range is no 95% interval, because patches are not drawn at random. docs/best-maps.md says
    how often it holds the truth.
    """
    _, units, sizes = np.unique(units, return_inverse=True, return_counts=True)
    accuracies = np.bincount(units, hits) / sizes
    weights = np.minimum(sizes, FULL_PATCH) / np.minimum(sizes, FULL_PATCH).sum()
    accuracy = min(float(weights @ accuracies), 1.0)
    n_units = len(sizes)
    variance = ((weights * (accuracies - accuracy)) ** 2).sum() * n_units / (n_units - 1)
    n_samples = float(n_units)
    if variance > np.finfo(float).eps:
        n_samples = min(accuracy * (1 - accuracy) / variance, MAX_SAMPLES_PER_UNIT * n_units)
    n_samples = min(n_samples, MAX_SAMPLES)
    interval = wilson(accuracy, n_samples, z=float(stdtrit(n_units - 1, QUANTILE)))
    return interval._replace(high=min(interval.high + GAIN_FROM_ALL_LABELS, 1.0))
