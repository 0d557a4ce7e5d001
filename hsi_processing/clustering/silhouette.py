"""How well clusters stand apart (Rousseeuw 1987)."""

import numpy as np

from ..core.arrays import Indices, Pixels
from ..numerics.distances import squared_distances
from ..numerics.moments import group_sums

MAX_PIXELS = 1500


class Silhouettes:
    """Scores any clustering of the same pixels, from one matrix of distances."""

    def __init__(self, pixels: Pixels) -> None:
        self._some = slice(None, None, -(-len(pixels) // MAX_PIXELS))
        centred = pixels[self._some] - pixels.mean(axis=0)
        self._distances = np.sqrt(squared_distances(centred, centred))

    def of(self, clusters: Indices) -> float:
        """From −1 to 1. Above 0.5 is clear structure, and about 0.25 or less is next to none."""
        _, clusters, sizes = np.unique(
            clusters[self._some], return_inverse=True, return_counts=True
        )
        if len(sizes) < 2:
            return 0.0
        sums, columns = (
            group_sums(self._distances, clusters, len(sizes)),
            np.arange(len(clusters)),
        )
        own = sums[clusters, columns] / np.maximum(sizes[clusters] - 1, 1)
        sums[clusters, columns] = np.inf
        other = (sums / sizes[:, None]).min(axis=0)
        return float(
            (
                (other - own) / np.maximum(np.maximum(own, other), 1e-30) * (sizes[clusters] > 1)
            ).mean()
        )
