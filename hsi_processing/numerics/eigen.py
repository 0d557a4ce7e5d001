"""Eigenvectors in a fixed order and with a fixed sign."""

import numpy as np
from numpy.typing import NDArray


def principal_axes(
    covariance: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Eigenvalues, largest first, and their axes as columns, each with a positive peak."""
    values, axes = np.linalg.eigh(covariance)
    values, axes = np.maximum(values[::-1], 0), axes[:, ::-1]
    return values, axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(values))])
