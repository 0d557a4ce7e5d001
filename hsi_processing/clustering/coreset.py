"""A few weighted pixels on which k-means has about the error that it has on all of them."""

import numpy as np

from ..core.arrays import Pixels
from ..core.sampling import random_keys
from ..numerics.distances import squared_distances


def coreset(pixels: Pixels, centres: Pixels, size: int) -> tuple[Pixels, Pixels]:
    """About `size` pixels, always the same, and how many each stands for.

    A third are drawn evenly, a third by their squared distance to the nearest of some rough
    `centres`, and a third equally from those centres' clusters. So small distant groups are kept,
    whether they have a centre or not.
    """
    if len(pixels) <= size:
        return pixels, np.ones(len(pixels), np.float32)
    middle = centres.mean(axis=0)
    squares = squared_distances(centres - middle, pixels - middle)
    errors = squares.min(axis=0)
    clusters = squares.argmin(axis=0)
    mean_error = errors.mean(dtype=np.float64) or 1.0
    mean_size = len(pixels) / len(centres)
    importances = 1 + errors / mean_error + mean_size / np.bincount(clusters)[clusters]
    chances = np.minimum(size * importances / importances.sum(), 1)
    is_drawn = random_keys(np.arange(len(pixels)), seed=0) < chances
    return pixels[is_drawn], (1 / chances[is_drawn]).astype(np.float32)
