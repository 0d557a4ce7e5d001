"""Carries the clusters of a sample over to any pixel, by linear discriminant analysis."""

import numpy as np

from ..core.arrays import Indices, Pixels
from ..features.projection import Projection
from ..numerics.eigen import principal_axes
from ..numerics.moments import group_sums
from .kmeans import Centres

RIDGE = 0.005  # of the features' mean variance: noiseless clusters have none of their own


def fit_discriminant(pixels: Pixels, clusters: Indices) -> tuple[Projection, Centres]:
    """Two stages that give a pixel the nearest cluster mean, by Mahalanobis distance.

    The first whitens the covariance within the clusters, of which none may be empty.
    """
    middle = pixels.mean(axis=0)
    centred = pixels - middle
    sizes = np.bincount(clusters)
    means = group_sums(centred, clusters, len(sizes)) / sizes[:, None]
    residuals = centred - means[clusters]
    variances, axes = principal_axes(residuals.T @ residuals / len(pixels))
    ridge = RIDGE * centred.var(axis=0).mean() or 1.0  # a constant scene has no variance at all
    whitening = axes / np.sqrt(variances + ridge)
    projection = Projection("discriminant", middle, whitening.astype(np.float32))
    return projection, Centres((means @ whitening).astype(np.float32))
