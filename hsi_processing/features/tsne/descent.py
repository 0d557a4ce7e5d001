"""Moves the points until their neighbourhoods are like those of the pixels."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...core.arrays import Pixels
from ...core.runtime import current, phase, progress
from ...numerics.moments import Moments
from ..pca import fit_pca
from .affinities import Affinities, affinities_of, attract
from .repulsion import exact_total, repel

EXAGGERATION = 12.0
EARLY_STEPS = 100  # over which the exaggeration fades
STEPS = 750
MOMENTUM = 0.9
MAX_MOVE = 5.0


def embed(pixels: Pixels, dimensions: int, perplexity: float) -> tuple[Pixels, float]:
    """Points × dimensions, and their Kullback-Leibler divergence. Nothing here is random."""
    with phase(0, 0.2):
        affinities = affinities_of(pixels, perplexity)
    points = np.zeros((max(dimensions, 2), len(pixels)), np.float32)
    start = fit_pca(Moments.of(pixels), dimensions, standardize=False)[0].transform(pixels).T
    points[: len(start)] = start * (0.01 / (start[0].std() or 1))
    with phase(0.2, 1):
        _descend(points, affinities, dimensions)
    return np.ascontiguousarray(points[:dimensions].T), _divergence(points, affinities)


def _descend(points: Pixels, affinities: Affinities, dimensions: int) -> None:
    count, (starts, others, weights) = points.shape[1], affinities
    pull, moves, gains = np.zeros_like(points), np.zeros_like(points), np.ones_like(points)
    helpers = min(max(current().threads - 1, 1), 4)
    bounds = np.linspace(0, count, helpers + 1).astype(int).tolist()
    with ThreadPoolExecutor(helpers) as pool:
        for step in range(STEPS):
            pulls = [
                pool.submit(
                    attract, starts, others, weights, points, pull, bounds[at], bounds[at + 1]
                )
                for at in range(helpers)
            ]
            if current().threads == 1:
                pulls[0].result()
            push, total = repel(points)
            for part in pulls:
                part.result()
            exaggeration = EXAGGERATION ** float(np.clip(2 - 2 * step / EARLY_STEPS, 0, 1))
            force = exaggeration * pull + push / np.float32(total)
            force[dimensions:] = 0
            # Jacobs's rule: speed up along a steady force, and brake on a change of direction.
            gains = np.where(force * moves > 0, gains + 0.2, np.maximum(gains * 0.8, 0.01))
            moves = MOMENTUM * moves + (count / exaggeration) * gains * force
            points += np.clip(moves, -MAX_MOVE, MAX_MOVE, out=moves)
            progress((step + 1) / STEPS)
    points -= points.mean(axis=1, keepdims=True)


def _divergence(points: Pixels, affinities: Affinities) -> float:
    starts, others, weights = affinities
    squares = sum((np.repeat(axis, np.diff(starts)) - axis[others]) ** 2 for axis in points)
    terms = weights * np.log(np.maximum(weights, 1e-30) * (1 + squares))
    return float(terms.sum(dtype=np.float64) + np.log(exact_total(points)))
