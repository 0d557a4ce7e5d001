"""How well clusters stand apart (Rousseeuw 1987)."""

import math

import numpy as np

from ..core.arrays import Indices, Pixels
from ..numerics.distances import squared_distances
from ..numerics.moments import group_sums

MAX_PIXELS = 1500  # the distances between all of them are held at once
EPSILON = 1e-30  # equal pixels in different clusters would divide by zero


class Silhouettes:
    """Scores any clustering of the same pixels, from one matrix of distances.

    scikit-learn's `silhouette_score` computes the distances anew for every clustering.
    """

    def __init__(self, pixels: Pixels) -> None:
        self._stride = math.ceil(len(pixels) / MAX_PIXELS)
        centred = pixels[:: self._stride] - pixels.mean(axis=0)
        self._distances = np.sqrt(squared_distances(centred, centred))

    def score(self, clusters: Indices) -> float:
        """The mean silhouette, given each pixel's cluster.

        From −1 to 1. Above 0.5 is clear structure, and about 0.25 or less is next to none.
        """
        _, clusters, sizes = np.unique(
            clusters[:: self._stride], return_inverse=True, return_counts=True
        )
        if len(sizes) < 2:
            return 0.0
        sums = group_sums(self._distances, clusters, len(sizes))  # clusters × pixels
        own_cluster = (clusters, np.arange(len(clusters)))
        n_companions = sizes[clusters] - 1
        to_own = sums[own_cluster] / np.maximum(n_companions, 1)
        sums[own_cluster] = np.inf
        to_next = (sums / sizes[:, None]).min(axis=0)
        larger = np.maximum(to_own, to_next)
        silhouettes = (to_next - to_own) / np.maximum(larger, EPSILON)
        silhouettes[n_companions == 0] = 0
        return float(silhouettes.mean())
