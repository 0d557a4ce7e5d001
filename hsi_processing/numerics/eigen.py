"""Eigenvectors in a fixed order and with a fixed sign."""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Vector


def principal_axes(covariance: NDArray[np.float64]) -> tuple[Vector, NDArray[np.float64]]:
    """The eigenvalues of a covariance matrix, largest first, and its eigenvectors as columns."""
    eigenvalues, axes = largest_first(*np.linalg.eigh(covariance))
    return eigenvalues, axes * peak_signs(axes)


def largest_first(
    eigenvalues: Vector, axes: NDArray[np.float64]
) -> tuple[Vector, NDArray[np.float64]]:
    """Reverses the result of `eigh`, and sets eigenvalues that rounding made negative to 0."""
    return np.maximum(eigenvalues[::-1], 0), axes[:, ::-1]


def peak_signs(axes: NDArray[np.float64]) -> Vector:
    """The sign of the largest entry in each column. Multiplying by it fixes an axis's sign."""
    peak_rows = np.abs(axes).argmax(axis=0)
    return np.sign(axes[peak_rows, np.arange(axes.shape[1])])
