"""Where k-means starts."""

import numpy as np

from ..core.arrays import Pixels
from ..numerics.distances import squared_distances

DBNDI_PIXELS = 2000


def dbndi(pixels: Pixels, count: int) -> Pixels:
    """Dense pixels that lie far apart: our reconstruction of Zhang and Jiang's (2010) DBNDI."""
    size = min(max(DBNDI_PIXELS, 8 * count), len(pixels))
    candidates = pixels[np.linspace(0, len(pixels) - 1, size).astype(np.int64)]
    centred = candidates - candidates.mean(axis=0, dtype=np.float64)
    distances = np.sqrt(squared_distances(centred, centred))
    neighbour = min(max(size // (4 * count), 1), size - 1)
    radius = np.median(np.partition(distances, neighbour, axis=1)[:, neighbour])
    radius = max(radius, distances.max() * 1e-6) or 1.0  # most pixels may be the same
    density = np.maximum(1 - distances / radius, 0).sum(axis=1)
    chosen = [density.argmax()]
    while len(chosen) < count:
        chosen.append((np.sqrt(density) * distances[chosen].min(axis=0)).argmax())
    return candidates[chosen]


def initial_centres(pixels: Pixels, count: int, init: str, seed: int) -> Pixels:
    if init == "dbndi":
        return dbndi(pixels, count)
    generator = np.random.default_rng(seed)
    if init == "random":
        return pixels[generator.choice(len(pixels), count, replace=False)]
    return pixels[_kmeans_plus_plus(pixels - pixels.mean(axis=0), count, generator)]


def _kmeans_plus_plus(pixels: Pixels, count: int, generator: np.random.Generator) -> list[int]:
    """The greedy kind. scikit-learn has it too, but importing that takes longer than clustering."""
    chosen = [int(generator.integers(len(pixels)))]
    nearest = squared_distances(pixels[chosen], pixels)[0]
    while len(chosen) < count:
        odds = np.cumsum(nearest, dtype=np.float64)
        tried = np.searchsorted(odds, generator.random(2 + int(np.log(count))) * odds[-1])
        outcomes = np.minimum(squared_distances(pixels[tried], pixels), nearest)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(int(tried[best]))
        nearest = outcomes[best]
    return chosen
