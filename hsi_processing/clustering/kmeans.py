"""Lloyd's k-means, on pixels in memory or on every pixel of a scene."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Pixels, Vector
from ..core.block import Block, ClassImage
from ..core.errors import HsiError
from ..core.runtime import phase, progress, settings
from ..core.scene import Scene
from ..core.stage import Classifier
from ..numerics.distances import squared_distances
from ..numerics.moments import group_sums
from .coreset import coreset
from .seeding import initial_centres, kmeans_plus_plus

MAX_ITERATIONS = 500  # a guard: rounding could keep a pixel changing sides for ever
HALFWAY_ITERATIONS = 40  # where the progress bar is half full, as the total is unknown
N_RIVALS = 8  # starts from k-means++, in case DBNDI's ends in a poor minimum
RIVAL_MARGIN = 0.01  # of the inertia; a smaller lead may be an accident of the coreset
CORESET_PIXELS = 1500  # on which starts are compared,
CORESET_PIXELS_PER_CLUSTER = 8  # or so many for each cluster, if that is more
MIN_PIXELS_PER_CLUSTER = 40  # in a sample, on average, so that its means are steady
HELD_VALUES = 16_000_000  # a scene up to this size is iterated on in memory, to the end
SAMPLE_VALUES = 6_000_000  # a larger one starts from a sample of this size,
MAX_PASSES = 8  # and is then passed over at most so often,
TOLERANCE = 1e-3  # until a further pass promises less than this share of the inertia
MAX_KEPT_PIXELS = 2**24  # of a scene whose clusters are held, at 2 bytes each
EPSILON = np.float32(1e-37)  # a pixel may lie exactly on a centre


@dataclass(frozen=True)
class Centres(Classifier):
    """Gives each pixel the cluster of its nearest centre."""

    kind = "centres"
    stored_fields = {"centres": "centres"}

    centres: Pixels  # clusters × features

    @property
    def n_outputs(self) -> int:
        return len(self.centres)

    def predict(self, pixels: Pixels) -> Indices:
        return self.closeness(pixels - self.middle).argmax(axis=1)

    @cached_property
    def middle(self) -> Pixels:
        """Distances about it keep their precision."""
        return self.centres.mean(axis=0)

    def closeness(self, centred: Pixels) -> Pixels:
        """Half of how much nearer each centre is than the middle, in squared distance."""
        centres = self.centres - self.middle
        closeness = centred @ centres.T
        closeness -= (centres**2).sum(axis=1) / 2
        return closeness

    def probabilities(self, pixels: Pixels) -> Pixels:
        """The memberships of fuzzy c-means: inverse squared distances, summing to one."""
        squares = squared_distances(pixels - self.middle, self.centres - self.middle) + EPSILON
        shares = squares.min(axis=1, keepdims=True) / squares
        return shares / shares.sum(axis=1, keepdims=True)


class KMeansFit(NamedTuple):
    centres: Pixels  # clusters × features
    sse: float  # the inertia: the pixels' summed squared distances to their centres
    iterations: int
    clusters: list[ClassImage] | None = None  # of the last pass, which spares the map another


def fit_kmeans(scene: Scene, n_clusters: int, init: str, seed: int) -> KMeansFit:
    """Clusters all valid pixels of a scene, from the start that `initial_centres` gives."""
    values_per_pixel = scene.n_features + n_clusters
    fits_in_memory = scene.n_pixels * values_per_pixel <= HELD_VALUES
    if fits_in_memory:
        sample_size = scene.n_pixels
    else:
        sample_size = max(SAMPLE_VALUES // values_per_pixel, MIN_PIXELS_PER_CLUSTER * n_clusters)
    # DBNDI promises one map, so its sample does not depend on the seed either.
    sample_seed = 0 if init == "dbndi" else seed
    with phase(0, 0.1):
        pixels = scene.sample(sample_size, sample_seed).pixels
    require_pixels(len(pixels), n_clusters)
    with phase(0.1, 0.5):
        start = initial_centres(pixels, n_clusters, init, seed)
        if init == "dbndi":
            start = _best_start(pixels, start)
        fit = lloyd(pixels, start)
    return fit if fits_in_memory else _refine(scene, fit)


def require_pixels(n_pixels: int, n_clusters: int) -> None:
    if n_pixels < n_clusters:
        raise HsiError(f"{n_pixels} valid pixels cannot make {n_clusters} clusters: ask for fewer.")


def _best_start(pixels: Pixels, start: Pixels) -> Pixels:
    """Where `start` converges on a coreset, unless a fixed start of k-means++ clearly beats it.

    DBNDI looks for dense places, so it passes over small distant groups that deserve a centre.
    """
    n_clusters = len(start)
    size = max(CORESET_PIXELS, CORESET_PIXELS_PER_CLUSTER * n_clusters)
    few, weights = coreset(pixels, start, size)
    generator = np.random.default_rng(seed=0)
    rival_starts = [kmeans_plus_plus(few, n_clusters, generator, weights) for _ in range(N_RIVALS)]
    with settings(on_progress=None):
        own = lloyd(few, start, weights)
        rivals = [lloyd(few, rival_start, weights) for rival_start in rival_starts]
    best = min(rivals, key=lambda fit: fit.sse)
    return best.centres if best.sse < (1 - RIVAL_MARGIN) * own.sse else own.centres


def lloyd(pixels: Pixels, start: Pixels, weights: Pixels | None = None) -> KMeansFit:
    """Moves the centres `start` (clusters × features) until no pixel changes cluster.

    A pixel is looked at again only when the centres have moved far enough to use up its margin
    over the second-nearest one (Hamerly 2010), and sums are updated by the pixels that changed.
    With `weights`, each pixel counts as so many.
    """
    n_clusters = len(start)
    middle = pixels.mean(axis=0, dtype=np.float64).astype(np.float32)
    pixels = pixels - middle
    centres = (start - middle).astype(np.float32)
    clusters, margins = _assign(pixels, centres)
    weighted = pixels if weights is None else pixels * weights[:, None]
    sums = group_sums(weighted, clusters, n_clusters)
    for iteration in range(1, MAX_ITERATIONS + 1):
        progress(iteration / (iteration + HALFWAY_ITERATIONS))
        previous = centres
        centres = _cluster_means(pixels, clusters, sums, weights)
        shifts = np.linalg.norm(centres - previous, axis=1)
        margins -= (shifts + shifts.max())[clusters]

        doubtful = np.flatnonzero(margins <= 0)
        nearest, new_margins = _assign(pixels[doubtful], centres)
        margins[doubtful] = new_margins
        has_changed = nearest != clusters[doubtful]
        if not has_changed.any():
            break

        changed = doubtful[has_changed]
        sums -= group_sums(weighted[changed], clusters[changed], n_clusters)
        clusters[changed] = nearest[has_changed]
        sums += group_sums(weighted[changed], clusters[changed], n_clusters)
    pixels -= centres[clusters]
    errors = np.einsum("ij,ij->i", pixels, pixels)
    inertia = np.sum(errors if weights is None else errors * weights, dtype=np.float64)
    # The first assignment counts as an iteration too.
    return KMeansFit(centres + middle, sse=float(inertia), iterations=iteration + 1)


def _assign(pixels: Pixels, centres: Pixels) -> tuple[Indices, Pixels]:
    """Each pixel's nearest centre, and how much farther the second-nearest is."""
    squares = squared_distances(centres, pixels)
    clusters = squares.argmin(axis=0)
    own_centre = (clusters, np.arange(len(pixels)))
    to_nearest = np.sqrt(squares[own_centre])
    squares[own_centre] = np.inf
    to_second = np.sqrt(squares.min(axis=0))
    return clusters, to_second - to_nearest


def _cluster_means(
    pixels: Pixels, clusters: Indices, sums: Vector, weights: Pixels | None
) -> Pixels:
    """New centres from each cluster's sum. Empty ones start again at the worst-served pixels."""
    sizes = np.bincount(clusters, weights, minlength=len(sums))
    means = (sums / np.maximum(sizes, 1)[:, None]).astype(np.float32)
    if not sizes.all():
        empty = np.flatnonzero(sizes == 0)
        errors = ((pixels - means[clusters]) ** 2).sum(axis=1)
        worst_served = np.argsort(-errors)[: len(empty)]
        means[empty] = pixels[worst_served]
    return means


class _Totals(NamedTuple):
    """What an iteration needs to know of some blocks."""

    sizes: Indices  # of each cluster
    offsets: Vector  # clusters × features: the sum of (pixel − centre)
    inertia: float
    clusters: list[ClassImage]

    def merge(self, other: "_Totals") -> "_Totals":
        return _Totals(
            self.sizes + other.sizes,
            self.offsets + other.offsets,
            self.inertia + other.inertia,
            self.clusters + other.clusters,
        )


def _refine(scene: Scene, fit: KMeansFit) -> KMeansFit:
    """Goes on from a sample's fit, with one pass over the whole scene for each iteration."""
    centres = fit.centres
    keeps_clusters = math.prod(scene.shape) <= MAX_KEPT_PIXELS
    for n_done in range(MAX_PASSES):
        remaining = 0.5 ** (n_done + 1)  # of the progress bar, of which each pass fills half
        with phase(1 - remaining, 1 - remaining / 2):
            totals = scene.reduce(partial(_block_totals, Centres(centres), keeps_clusters))
        fit = KMeansFit(centres, totals.inertia, fit.iterations + 1, totals.clusters or None)
        steps = totals.offsets / np.maximum(totals.sizes, 1)[:, None]
        promised_gain = totals.sizes @ (steps**2).sum(axis=1)
        if promised_gain <= TOLERANCE * fit.sse:
            break
        centres = (centres + steps).astype(np.float32)
    return fit


def _block_totals(model: Centres, keeps_clusters: bool, block: Block) -> _Totals:
    n_clusters = model.n_outputs
    inertia = 0.0
    sums = np.zeros(model.centres.shape)
    parts = []
    for centred in block.centred_chunks(model.middle):
        closeness = model.closeness(centred)
        nearest = closeness.argmax(axis=1)
        errors = np.einsum("ij,ij->i", centred, centred)
        errors -= 2 * closeness[np.arange(len(nearest)), nearest]
        inertia += float(np.maximum(errors, 0).sum(dtype=np.float64))
        sums += group_sums(centred, nearest, n_clusters)
        parts.append(nearest)
    clusters = np.concatenate(parts)
    sizes = np.bincount(clusters, minlength=n_clusters)
    offsets = sums - sizes[:, None] * (model.centres - model.middle)
    return _Totals(sizes, offsets, inertia, [block.class_image(clusters)] if keeps_clusters else [])
