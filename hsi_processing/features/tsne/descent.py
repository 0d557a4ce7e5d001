"""Moves the points until their neighbourhoods are like those of the pixels."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from ...core.arrays import Mask, Pixels
from ...core.runtime import current, phase, progress
from ...numerics.moments import Moments
from ..pca import fit_pca
from .affinities import TINY, Affinities, affinities_of, attract
from .repulsion import exact_kernel_sum, repel

N_STEPS = 750  # as in openTSNE, with its early and its late steps together
EARLY_EXAGGERATION = 12.0  # of the attraction, so that clusters form first; scikit-learn's value
EARLY_STEPS = 100  # the exaggeration holds for half of these, and fades over the other half
INITIAL_STD = 0.01  # far below the kernel's width of 1, so that points can pass each other
MOMENTUM = 0.9  # the share of a move that carries over to the next
MAX_MOVE = 5.0  # per step and axis, so that no point is flung out of its cluster
GAIN_RISE, GAIN_DECAY, MIN_GAIN = 0.2, 0.8, 0.01  # van der Maaten's values for Jacobs's rule
MAX_ATTRACTION_THREADS = 4  # each step also waits for the repulsion, which has only one
AFFINITIES_PROGRESS = 0.2  # their share of the progress bar


def embed(pixels: Pixels, n_components: int, perplexity: float) -> tuple[Pixels, float]:
    """Embeds pixels as points (n_pixels × n_components), with their Kullback-Leibler divergence.

    Nothing here is random.
    """
    with phase(0, AFFINITIES_PROGRESS):
        affinities = affinities_of(pixels, perplexity)
    points = _initial_points(pixels, n_components)
    with phase(AFFINITIES_PROGRESS, 1):
        _descend(points, affinities, n_components)
    return np.ascontiguousarray(points[:n_components].T), _divergence(points, affinities)


def _initial_points(pixels: Pixels, n_components: int) -> Pixels:
    """The shrunken principal components: n_axes × n_pixels, with the two axes that kernels need."""
    pca, _ = fit_pca(Moments.of(pixels), n_components, standardize=False)
    scores = pca.transform(pixels).T
    std = scores[0].std() or 1
    points = np.zeros((max(n_components, 2), len(pixels)), np.float32)
    points[: len(scores)] = scores * (INITIAL_STD / std)
    return points


def _descend(points: Pixels, affinities: Affinities, n_components: int) -> None:
    """Moves the points (n_axes × n_points) in place, by gradient descent with momentum."""
    n_points = points.shape[1]
    indptr, indices, weights = affinities
    pull = np.zeros_like(points)
    moves = np.zeros_like(points)
    gains = np.ones_like(points)
    # This thread computes the repulsion, while the others share the attraction.
    n_workers = min(max(current().threads - 1, 1), MAX_ATTRACTION_THREADS)
    bounds = np.linspace(0, n_points, n_workers + 1).astype(int).tolist()
    with ThreadPoolExecutor(n_workers) as pool:
        for step in range(N_STEPS):
            tasks = [
                pool.submit(attract, indptr, indices, weights, points, pull, start, stop)
                for start, stop in pairwise(bounds)
            ]
            if current().threads == 1:  # then the two must take turns
                tasks[0].result()
            push, kernel_sum = repel(points)
            for task in tasks:
                task.result()
            exaggeration = _exaggeration(step)
            force = exaggeration * pull + push / np.float32(kernel_sum)
            force[n_components:] = 0
            gains = _adapted_gains(gains, is_steady=force * moves > 0)
            learning_rate = n_points / exaggeration
            moves = MOMENTUM * moves + learning_rate * gains * force
            np.clip(moves, -MAX_MOVE, MAX_MOVE, out=moves)
            points += moves
            progress((step + 1) / N_STEPS)
    points -= points.mean(axis=1, keepdims=True)


def _exaggeration(step: int) -> float:
    """The factor on the attraction at a step: EARLY_EXAGGERATION at first, and 1 in the end."""
    exponent = float(np.clip(2 - 2 * step / EARLY_STEPS, 0, 1))
    return EARLY_EXAGGERATION**exponent


def _adapted_gains(gains: Pixels, is_steady: Mask) -> Pixels:
    """Jacobs's rule: speed up along a steady force, and brake on a change of direction."""
    return np.where(is_steady, gains + GAIN_RISE, np.maximum(gains * GAIN_DECAY, MIN_GAIN))


def _divergence(points: Pixels, affinities: Affinities) -> float:
    """KL(P ‖ Q) = Σ p log(p (1 + d²)) + log Z, over the pairs that have an affinity p."""
    n_neighbours = np.diff(affinities.indptr)
    squared_distances = np.zeros_like(affinities.weights)
    for coordinate in points:
        differences = np.repeat(coordinate, n_neighbours) - coordinate[affinities.indices]
        squared_distances += differences**2
    weights = affinities.weights
    terms = weights * np.log(np.maximum(weights, TINY) * (1 + squared_distances))
    return float(terms.sum(dtype=np.float64) + np.log(exact_kernel_sum(points)))
