"""Parts that are not negative, and sum to a whole."""

import numpy as np

from ..core.arrays import Pixels


def nearest_on_simplex(values: Pixels, whole: float = 1) -> Pixels:
    """Each row's projection on the simplex."""
    descending = np.sort(values, axis=1)[:, ::-1]
    counts = np.arange(1, values.shape[1] + 1, dtype=np.float32)
    excesses = (descending.cumsum(axis=1) - whole) / counts
    return np.maximum(values - excesses.max(axis=1, keepdims=True), 0)
