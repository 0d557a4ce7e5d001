"""The dominant material of pixels that are linear mixtures of a few."""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Pixels
from ..features.projection import Projection

PUREST_SHARE = 0.02  # of a material's own pixels, whose mean is less noisy than the purest one
N_ROUNDS = 6  # of moving the endmembers outwards from the cluster centres
MAX_CONDITION = 1e6  # a flatter simplex would magnify the rounding of float32 pixels too much


def fit_abundances(pixels: Pixels, centres: Pixels) -> Projection | None:
    """Fits the projection from pixels (n_pixels × n_features) to each material's abundance.

    The n_features + 1 cluster `centres` are moved out to the purest pixels, to be the endmembers.
    Abundances are barycentric coordinates among those, less the equal share that each has in the
    middle. None where they span no simplex.
    """
    endmembers = np.asarray(centres, np.float64)
    unmixing = _unmixing_matrix(endmembers)
    for _ in range(N_ROUNDS):
        if unmixing is None:
            break
        abundances = pixels @ unmixing[:-1] + unmixing[-1]
        endmembers = _purest_means(pixels, abundances)
        unmixing = _unmixing_matrix(endmembers)
    if unmixing is None:
        return None
    middle = endmembers.mean(axis=0)
    return Projection("abundance", middle.astype(np.float32), unmixing[:-1].astype(np.float32))


def _unmixing_matrix(endmembers: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """The matrix that turns a row of (features, 1) into abundances, unless it is near singular."""
    mixing = np.column_stack([endmembers, np.ones(len(endmembers))])
    if np.linalg.cond(mixing) > MAX_CONDITION:
        return None
    return np.linalg.inv(mixing)


def _purest_means(pixels: Pixels, abundances: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean of the pixels that hold most of each material: n_materials × n_features."""
    n_materials = abundances.shape[1]
    n_dominated = np.bincount(abundances.argmax(axis=1), minlength=n_materials)
    purest_first = np.argsort(-abundances, axis=0)
    means = np.empty((n_materials, pixels.shape[1]))
    for material in range(n_materials):
        n_purest = int(PUREST_SHARE * n_dominated[material]) + 1
        means[material] = pixels[purest_first[:n_purest, material]].mean(axis=0)
    return means
