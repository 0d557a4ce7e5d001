"""The dominant material of pixels that are linear mixtures of a few."""

import numpy as np

from ..core.arrays import Pixels
from ..features.projection import Projection

PUREST = 0.02  # of a material's own pixels, whose mean stands for it
ROUNDS = 6


def fit_abundances(pixels: Pixels, centres: Pixels) -> Projection | None:
    """Barycentric coordinates in the simplex of the purest pixels, from one cluster at each corner.

    There must be one more centre than there are features. None where they span no simplex.
    """
    corners = np.asarray(centres, np.float64)
    for _ in range(ROUNDS + 1):
        system = np.column_stack([corners, np.ones(len(corners))])
        if np.linalg.cond(system) > 1e6:
            return None
        inverse = np.linalg.inv(system)
        shares = pixels @ inverse[:-1] + inverse[-1]
        sizes = np.bincount(shares.argmax(axis=1), minlength=len(corners))
        order = np.argsort(-shares, axis=0)
        corners = np.array(
            [
                pixels[order[: int(PUREST * size) + 1, at]].mean(axis=0)
                for at, size in enumerate(sizes)
            ]
        )
    # Measured from the middle of the simplex, where all shares are equal.
    return Projection(
        "abundance",
        np.asarray(system[:, :-1].mean(axis=0), np.float32),
        np.asarray(inverse[:-1], np.float32),
    )
