"""Where k-means starts. Each function picks centres (clusters × features) among the pixels."""

import numpy as np

from ..core.arrays import Indices, Pixels
from ..numerics.distances import squared_distances

DBNDI_PIXELS = 2000  # candidates; the distances between all of them are held at once
DBNDI_PIXELS_PER_CLUSTER = 8  # at least, so that each cluster still has a density
NEIGHBOURHOODS_PER_CLUSTER = 4  # a density's radius takes in a quarter of an average cluster
MIN_RELATIVE_RADIUS = 1e-6  # of the largest distance, because most pixels may be the same


def initial_centres(pixels: Pixels, n_clusters: int, init: str, seed: int) -> Pixels:
    """Picks centres by the method `init`: "dbndi", "random" or "kmeans++"."""
    if init == "dbndi":
        return dbndi(pixels, n_clusters)
    generator = np.random.default_rng(seed)
    if init == "random":
        return pixels[generator.choice(len(pixels), n_clusters, replace=False)]
    return kmeans_plus_plus(pixels, n_clusters, generator)


def dbndi(pixels: Pixels, n_clusters: int) -> Pixels:
    """Picks dense pixels that lie far apart: our reconstruction of Zhang and Jiang (2010)."""
    n_candidates = min(max(DBNDI_PIXELS, DBNDI_PIXELS_PER_CLUSTER * n_clusters), len(pixels))
    candidates = pixels[np.linspace(0, len(pixels) - 1, n_candidates).astype(np.int64)]
    centred = candidates - candidates.mean(axis=0, dtype=np.float64)
    squares = squared_distances(centred, centred)
    distances = np.sqrt(squares, out=squares)
    density = _density(distances, n_clusters)
    chosen = [density.argmax()]
    while len(chosen) < n_clusters:
        to_nearest_centre = distances[chosen].min(axis=0)
        chosen.append((np.sqrt(density) * to_nearest_centre).argmax())
    return candidates[chosen]


def _density(distances: Pixels, n_clusters: int) -> Pixels:
    """Each pixel's density under a triangular kernel, from distances (pixels × pixels)."""
    n_neighbors = max(len(distances) // (NEIGHBOURHOODS_PER_CLUSTER * n_clusters), 1)
    n_neighbors = min(n_neighbors, len(distances) - 1)
    # Row by row, since copies of the whole matrix take longer than the arithmetic.
    reaches = [np.partition(row, n_neighbors)[n_neighbors] for row in distances]
    radius = max(np.median(reaches), distances.max() * MIN_RELATIVE_RADIUS) or 1.0
    return np.array([np.maximum(1 - row / radius, 0).sum() for row in distances])


def kmeans_plus_plus(
    pixels: Pixels, n_clusters: int, generator: np.random.Generator, weights: Pixels | None = None
) -> Pixels:
    """Picks by greedy k-means++. Importing scikit-learn's takes longer than clustering.

    With `weights`, each pixel counts as so many.
    """
    centred = pixels - pixels.mean(axis=0)
    squared_norms = np.einsum("ij,ij->i", centred, centred)
    cross_factors = -2 * centred.T

    def squares_from(rows: Indices | list[int]) -> Pixels:
        """`squared_distances(centred[rows], centred)`, reusing what depends on all the pixels."""
        picked = centred[rows]
        squares = picked @ cross_factors
        # Not from `squared_norms`, whose rounding depends on the pixels' memory order.
        squares += np.einsum("ij,ij->i", picked, picked)[:, None]
        squares += squared_norms
        if weights is not None:
            squares *= weights
        return np.maximum(squares, 0, out=squares)

    n_local_trials = 2 + int(np.log(n_clusters))  # as in scikit-learn
    chances = None if weights is None else weights / weights.sum()
    chosen = [int(generator.choice(len(pixels), p=chances))]
    to_nearest_centre = squares_from(chosen)[0]
    while len(chosen) < n_clusters:
        cumulative = np.cumsum(to_nearest_centre, dtype=np.float64)
        trials = np.searchsorted(cumulative, generator.random(n_local_trials) * cumulative[-1])
        outcomes = np.minimum(squares_from(trials), to_nearest_centre)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(int(trials[best]))
        to_nearest_centre = outcomes[best]
    return pixels[chosen]
