"""Principal component analysis."""

import numpy as np
from numpy.typing import NDArray

from ..numerics.eigen import principal_axes
from ..numerics.moments import Moments, divisor
from .projection import Projection


def kaiser_count(eigenvalues: NDArray[np.float64]) -> int:
    """How many eigenvalues lie above their mean, and at least three."""
    return min(max(int((eigenvalues > eigenvalues.mean()).sum()), 3), len(eigenvalues))


def fit_pca(
    moments: Moments, components: int, standardize: bool
) -> tuple[Projection, NDArray[np.float64]]:
    """The projection on `components` axes (0: by Kaiser's rule), and all eigenvalues."""
    unit = divisor(moments.deviation) if standardize else np.ones(len(moments.mean))
    eigenvalues, axes = principal_axes(moments.covariance / np.outer(unit, unit))
    kept = axes[:, : components or kaiser_count(eigenvalues)] / unit[:, None]
    return Projection("pca", moments.mean.astype(np.float32), kept.astype(np.float32)), eigenvalues
