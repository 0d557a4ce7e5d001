"""Suggests a number of clusters: the elbow of k-means' error, on a logarithmic scale."""

import numpy as np

from ..core.arrays import Pixels
from ..core.runtime import settings
from ..numerics.distances import squared_distances
from .kmeans import lloyd

MIN_CLUSTERS = 2
# Where no clusters stand apart, the error falls as a power of their number, and the elbow lies at
# (MAX_SURVEYED − 1) / ln(MAX_SURVEYED), about 18. That errs high: merging is easier than splitting.
MAX_SURVEYED = 80
MIN_UNEXPLAINED = 1e-6  # less is rounding, which has no elbow to find
SURVEY_PIXELS = 1500  # for each k-means, as there is one for every number
N_CANDIDATES = 100  # pixels that are tried as the next centre


def unexplained_variance(pixels: Pixels) -> dict[int, float]:
    """The share of the variance that k-means leaves within its clusters, for each number of them.

    Each fit starts from the one before, and the candidate that lowers its error most.
    """
    pixels = pixels[:: len(pixels) // SURVEY_PIXELS + 1]
    pixels = pixels - pixels.mean(axis=0)
    total = float(np.square(pixels).sum()) or 1.0
    candidates = pixels[:: len(pixels) // N_CANDIDATES + 1]
    to_candidates = squared_distances(candidates, pixels)
    centres: Pixels = np.zeros_like(pixels[:1])
    shares = {1: 1.0}
    for n_clusters in range(MIN_CLUSTERS, min(MAX_SURVEYED, len(pixels)) + 1):
        to_nearest_centre = squared_distances(centres, pixels).min(axis=0)
        errors = np.minimum(to_candidates, to_nearest_centre).sum(axis=1)
        with settings(on_progress=None):
            fit = lloyd(pixels, np.vstack([centres, candidates[errors.argmin()]]))
        centres = fit.centres
        shares[n_clusters] = max(fit.sse / total, MIN_UNEXPLAINED)
    return shares


def elbow(unexplained: dict[int, float]) -> int:
    """The number at which the logarithm of the error lies farthest below its chord."""
    counts = list(unexplained)
    curve = np.log(list(unexplained.values()))
    chord = np.linspace(curve[0], curve[-1], len(curve))
    return max(counts[int((chord - curve).argmax())], MIN_CLUSTERS)
