"""Lloyd's k-means on every pixel of a scene."""

from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels
from ..core.block import Block
from ..core.errors import HsiError
from ..core.runtime import phase, progress, settings
from ..core.scene import Scene
from ..core.stage import Classifier
from ..numerics.distances import squared_distances
from ..numerics.moments import group_sums
from .seeding import initial_centres

MAX_ITERATIONS = 500
HELD_VALUES = 16_000_000  # a scene up to this size is iterated on in memory, to the end
SAMPLE_VALUES = 6_000_000  # a larger one starts from a sample of this size,
MAX_PASSES = 8  # and is then passed over at most so often,
SETTLED = 5e-4  # until a further pass promises less than this share of the SSE


@dataclass(frozen=True)
class Centres(Classifier):
    kind = "centres"
    stored_fields = {"centres": "centres"}

    centres: Pixels

    @property
    def n_outputs(self) -> int:
        return len(self.centres)

    def predict(self, pixels: Pixels) -> Indices:
        middle = self.centres.mean(axis=0)
        centres = self.centres - middle
        closeness = (pixels - middle) @ centres.T
        closeness -= (centres**2).sum(axis=1) / 2
        return closeness.argmax(axis=1)

    def probabilities(self, pixels: Pixels) -> Pixels:
        """The memberships of fuzzy c-means: inverse squared distances, summing to one."""
        middle = self.centres.mean(axis=0)
        squares = squared_distances(pixels - middle, self.centres - middle) + np.float32(1e-37)
        shares = squares.min(axis=1, keepdims=True) / squares
        return shares / shares.sum(axis=1, keepdims=True)


class Fit(NamedTuple):
    centres: Pixels
    sse: float
    iterations: int


def fit_kmeans(scene: Scene, count: int, init: str, seed: int) -> Fit:
    held = scene.n_pixels * (scene.n_features + count) <= HELD_VALUES
    size = scene.n_pixels if held else max(SAMPLE_VALUES // (scene.n_features + count), 40 * count)
    with phase(0, 0.1):
        # DBNDI promises one map, so its sample does not depend on the seed either.
        pixels = scene.sample(size, 0 if init == "dbndi" else seed).pixels
    if len(pixels) < count:
        raise HsiError(f"{len(pixels)} valid pixels cannot make {count} clusters: ask for fewer.")
    with phase(0.1, 0.5):
        fit = lloyd(pixels, initial_centres(pixels, count, init, seed))
    return fit if held else _refine(scene, fit)


def best_of(pixels: Pixels, count: int, seed: int, restarts: int = 4) -> Fit:
    """The lowest SSE from DBNDI's start and some of k-means++."""
    starts = [
        initial_centres(pixels, count, "kmeans++" if turn else "dbndi", seed * restarts + turn)
        for turn in range(restarts + 1)
    ]
    with settings(on_progress=None):
        return min((lloyd(pixels, start) for start in starts), key=lambda fit: fit.sse)


def lloyd(pixels: Pixels, start: Pixels) -> Fit:
    """Iterates until no pixel changes cluster.

    A pixel is looked at again only when the centres have moved far enough to use up its margin
    over the second-nearest one (Hamerly 2010), and sums are updated by the pixels that changed.
    """
    middle = pixels.mean(axis=0, dtype=np.float64).astype(np.float32)
    pixels, centres = pixels - middle, (start - middle).astype(np.float32)
    count = len(centres)
    labels, margins = _nearest_two(pixels, centres)
    sums = group_sums(pixels, labels, count)
    iterations = 0
    while iterations < MAX_ITERATIONS:
        iterations += 1
        progress(iterations / (iterations + 40))
        sizes = np.bincount(labels, minlength=count)
        moved = (sums / np.maximum(sizes, 1)[:, None]).astype(np.float32)
        if not sizes.all():  # an empty cluster starts again at the worst-served pixel
            errors = ((pixels - moved[labels]) ** 2).sum(axis=1)
            moved[sizes == 0] = pixels[np.argsort(-errors)[: (sizes == 0).sum()]]
        shifts, centres = np.linalg.norm(moved - centres, axis=1), moved
        margins -= (shifts + shifts.max())[labels]
        doubtful = np.flatnonzero(margins <= 0)
        nearest, margins[doubtful] = _nearest_two(pixels[doubtful], centres)
        differs = nearest != labels[doubtful]
        if not differs.any():
            break
        changed = doubtful[differs]
        sums -= group_sums(pixels[changed], labels[changed], count)
        labels[changed] = nearest[differs]
        sums += group_sums(pixels[changed], labels[changed], count)
    pixels -= centres[labels]
    sse = np.einsum("ij,ij->i", pixels, pixels).sum(dtype=np.float64)
    return Fit(centres + middle, float(sse), iterations + 1)


def _nearest_two(pixels: Pixels, centres: Pixels) -> tuple[Indices, Pixels]:
    """Each pixel's nearest centre, and how much farther the second-nearest is."""
    squares = squared_distances(centres, pixels)
    labels, columns = squares.argmin(axis=0), np.arange(len(pixels))
    nearest = squares[labels, columns]
    squares[labels, columns] = np.inf
    return labels, np.sqrt(squares.min(axis=0)) - np.sqrt(nearest)


def _refine(scene: Scene, fit: Fit) -> Fit:
    centres = fit.centres
    for done in range(MAX_PASSES):
        with phase(1 - 0.5 ** (done + 1), 1 - 0.5 ** (done + 2)):
            totals = reduce(np.add, scene.map(partial(_block_totals, centres=centres)))
        sizes, sse = totals[:, 0], totals[:, 1].sum()
        fit = Fit(centres, float(sse), fit.iterations + 1)
        steps = totals[:, 2:] / np.maximum(sizes, 1)[:, None]
        if done and sizes @ (steps**2).sum(axis=1) <= SETTLED * sse:
            break
        centres = (centres + steps).astype(np.float32)
    return fit


def _block_totals(block: Block, centres: Pixels) -> NDArray[np.float64]:
    """For each cluster: its size, its SSE, and its pixels' summed offsets from its centre."""
    count, middle = len(centres), centres.mean(axis=0)
    centres = centres - middle
    totals = np.zeros((count, 2 + centres.shape[1]))
    for chunk in block.chunks():
        chunk = chunk - middle
        squares = squared_distances(chunk, centres)
        labels = squares.argmin(axis=1)
        totals[:, 0] += np.bincount(labels, minlength=count)
        totals[:, 1] += np.bincount(labels, squares[np.arange(len(chunk)), labels], count)
        totals[:, 2:] += group_sums(chunk, labels, count)
    totals[:, 2:] -= totals[:, :1] * centres
    return totals
