"""Principal component analysis."""

import numpy as np

from ..core.arrays import Vector
from ..numerics.eigen import principal_axes
from ..numerics.moments import Moments, safe_divisor
from .projection import Projection

MIN_COMPONENTS = 3  # when their number is chosen automatically: enough for a colour picture


def count_components(eigenvalues: Vector, threshold: float) -> int:
    """How many eigenvalues lie above a threshold, but at least MIN_COMPONENTS if there are."""
    n_above = int((eigenvalues > threshold).sum())
    return min(max(n_above, MIN_COMPONENTS), len(eigenvalues))


def fit_pca(moments: Moments, components: int, standardize: bool) -> tuple[Projection, Vector]:
    """The projection on the first `components` principal axes, and all eigenvalues.

    With 0 `components`, Kaiser's rule keeps those whose eigenvalue lies above the mean.
    """
    scale = safe_divisor(moments.std) if standardize else np.ones(len(moments.mean))
    eigenvalues, axes = principal_axes(moments.covariance / np.outer(scale, scale))
    n_components = components or count_components(eigenvalues, threshold=eigenvalues.mean())
    axes = axes[:, :n_components] / scale[:, None]
    return Projection("pca", moments.mean.astype(np.float32), axes.astype(np.float32)), eigenvalues
