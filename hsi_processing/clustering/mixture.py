"""A Gaussian mixture with full covariances, fitted by expectation-maximization (EM).

Log-densities are linear in a pixel's features and their products, and so are the statistics of
the M-step. Each step is therefore one matrix product, for all the clusters at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels, Vector

MAX_ITERATIONS = 30  # bounds the time; the consensus needs no member to converge
TOLERANCE = 1e-3  # the gain in log-likelihood per pixel at which EM stops, as in scikit-learn
RIDGE = 0.001  # of the features' mean variance: no cluster may collapse onto equal pixels
MIN_LOG_ODDS = -30  # products of tinier responsibilities would be very slow to compute
MIN_SIZE = 1e-6  # in pixels, so that an empty cluster divides nothing by zero


class Gaussians(NamedTuple):
    sizes: Vector  # in pixels
    means: NDArray[np.float64]  # clusters × features
    covariances: NDArray[np.float64]  # clusters × features × features


def mixture_clusters(pixels: Pixels, start: Indices, n_clusters: int) -> Indices:
    """Gives each pixel its likeliest Gaussian, after EM from the clusters `start`."""
    n_pixels, n_features = pixels.shape
    centred = pixels - pixels.mean(axis=0)
    deviation = np.sqrt(centred.var(axis=0).mean())
    if not deviation:
        return start
    monomials = _monomials(centred / deviation)
    responsibilities = np.zeros((n_clusters, n_pixels), np.float32)
    responsibilities[start, np.arange(n_pixels)] = 1
    previous = -np.inf
    for _ in range(MAX_ITERATIONS):
        gaussians = _regularized(_estimate(responsibilities @ monomials.T, n_features))
        responsibilities, log_likelihood = _normalized(_coefficients(gaussians) @ monomials)
        if abs(log_likelihood - previous) < TOLERANCE:
            break
        previous = log_likelihood
    return responsibilities.argmax(axis=0)


def _monomials(pixels: Pixels) -> Pixels:
    """A column for each pixel: 1, its features, and the products of each pair of those."""
    features = np.ascontiguousarray(pixels.T)
    rows, columns = np.triu_indices(len(features))
    return np.vstack([np.ones_like(features[:1]), features, features[rows] * features[columns]])


def _estimate(sums: Pixels, n_features: int) -> Gaussians:
    """The M-step, from each cluster's weighted sums of the monomials."""
    sizes = sums[:, 0].astype(np.float64) + MIN_SIZE
    means, products = np.split(sums[:, 1:] / sizes[:, None], [n_features], axis=1)
    rows, columns = np.triu_indices(n_features)
    moments = np.empty((len(sizes), n_features, n_features))
    moments[:, rows, columns] = products
    moments[:, columns, rows] = products
    return Gaussians(sizes, means, covariances=moments - means[:, :, None] * means[:, None, :])


def _regularized(gaussians: Gaussians) -> Gaussians:
    """Draws the covariances towards the pooled one, the more so the smaller their clusters are."""
    sizes, means, covariances = gaussians
    n_features = means.shape[1]
    pooled = np.average(covariances, axis=0, weights=sizes)
    own_shares = sizes / (sizes + n_features)
    covariances = pooled + own_shares[:, None, None] * (covariances - pooled)
    return Gaussians(sizes, means, covariances + RIDGE * np.eye(n_features))


def _coefficients(gaussians: Gaussians) -> Pixels:
    """What each monomial adds to each cluster's log(size × density), up to a common constant."""
    sizes, means, covariances = gaussians
    precisions = np.linalg.inv(covariances)
    linear = np.einsum("kij,kj->ki", precisions, means)
    _, log_determinants = np.linalg.slogdet(covariances)
    constant = np.log(sizes) - (log_determinants + (linear * means).sum(axis=1)) / 2
    rows, columns = np.triu_indices(means.shape[1])
    quadratic = -precisions[:, rows, columns] * np.where(rows == columns, 0.5, 1)
    return np.column_stack([constant, linear, quadratic]).astype(np.float32)


def _normalized(log_densities: Pixels) -> tuple[Pixels, float]:
    """The E-step, in place: responsibilities (clusters × pixels), and the mean log-likelihood."""
    highest = log_densities.max(axis=0)
    log_densities -= highest
    np.maximum(log_densities, MIN_LOG_ODDS, out=log_densities)
    odds = np.exp(log_densities, out=log_densities)
    totals = odds.sum(axis=0)
    odds /= totals
    return odds, float(np.mean(highest + np.log(totals), dtype=np.float64))
