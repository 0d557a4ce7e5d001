"""Clusters a scene in the view where it has the clearest structure. docs/methods.md says why."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Indices, Pixels
from ..core.errors import HsiError
from ..core.executor import on_threads
from ..core.runtime import phase
from ..core.scene import Scene
from ..core.stage import Stage
from ..features.views import Bases, Part, View
from ..learning.knn import Knn
from ..learning.softmax import Softmax
from ..materials.unmixing import fit_abundances
from .graph import spectral_clusters
from .kmeans import Centres, best_kmeans, lloyd
from .seeding import dbndi
from .silhouette import Silhouettes

PLAIN = View("each pixel's standardized spectrum", (Part("pca", 0),))
WHITENED = View("each pixel's MNF components", (Part("mnf", 0, 1, 1),))
SMOOTHED = View("smoothed spectra", (Part("pca", 2),))
SMOOTHED_MNF = View("smoothed MNF components", (Part("mnf", 2, 1, 0.5),))
REGIONS = View(
    "widely smoothed MNF and principal components", (Part("pca", 3, 0.5), Part("mnf", 3))
)
COMPARED = [PLAIN, WHITENED, SMOOTHED, SMOOTHED_MNF]
CLEAR, FAINT = 0.5, 0.3  # silhouettes
COHERENT = 0.5  # kappa between the clusters of neighbouring pixels
SUGGESTED = range(2, 21)
NEARLY_BEST = 0.92  # silhouettes favour few clusters, so the most that score nearly best are taken
SAMPLE_SIZE = 10_000
VOTERS = 5


@dataclass(frozen=True)
class Clustering:
    stages: list[Stage]
    description: str
    silhouette: float
    evidence: dict[int, float]  # the best silhouette for each number of clusters that was tried


def fit_clusters(scene: Scene, bases: Bases, count: int, seed: int) -> Clustering:
    """With a `count` of 0, it is chosen too."""
    stack = bases.stack([*COMPARED, REGIONS])
    with phase(0, 0.5):
        sample = scene.through(*bases.stages(stack)).sample(max(SAMPLE_SIZE, 40 * count), seed)
    if len(sample.pixels) < max(count, 2):
        raise HsiError(
            f"{len(sample.pixels)} valid pixels cannot make {max(count, 2)} clusters: ask for "
            "fewer."
        )
    pixels = {view: bases.seen(sample.pixels, stack, view) for view in (*COMPARED, REGIONS)}
    judges = {view: Silhouettes(pixels[view]) for view in COMPARED}
    with phase(0.5, 0.7):
        evidence = {} if count else _evidence(pixels, judges)
    if evidence:
        good = NEARLY_BEST * max(
            score for k, score in evidence.items() if k > 2 or len(evidence) == 1
        )
        count = max(k for k, score in evidence.items() if score >= good or k == 2)
    with phase(0.7, 0.9):
        fits = list(
            on_threads(lambda view: Centres(best_kmeans(pixels[view], count, seed).centres), COMPARED)
        )
    centres = dict(zip(COMPARED, fits, strict=True))
    scores = {view: judges[view].score(centres[view].predict(pixels[view])) for view in COMPARED}

    # Smoothing tightens any clusters, so it has to make clear ones to be believed.
    view = max(
        (view for view in COMPARED if view in (PLAIN, WHITENED) or scores[view] > CLEAR),
        key=scores.__getitem__,
    )
    plain = scene.through(*bases.stages(bases.weights(PLAIN)))
    if scores[view] < FAINT and _coherence(plain, sample.positions, centres[PLAIN]) > COHERENT:
        view = REGIONS
    own, last = pixels[view], list[Stage]()
    if view not in (PLAIN, WHITENED):
        clusters, method = spectral_clusters(own, count, seed), "spectral clustering"
        n_neighbors = min(VOTERS, len(own))
        last.append(Knn(pixels=own, n_neighbors=n_neighbors, classes=clusters, n_classes=count))
    else:
        clusters, method = centres[view].predict(own), "k-means"
        # Mixtures of k materials fill k − 1 dimensions, and leave pure noise in all others.
        is_mixture = view == WHITENED and own.shape[1] == count - 1 < (~bases.is_mnf).sum()
        if is_mixture and (abundances := fit_abundances(own, centres[view].centres)):
            last, method = [abundances, Softmax(count, 10.0)], "dominant material"
        else:
            last.append(centres[view])
    return Clustering(
        [*bases.stages(bases.weights(view)), *last],
        f"{method} of {view.name}",
        Silhouettes(own).score(clusters),
        evidence,
    )


def _evidence(pixels: dict[View, Pixels], judges: dict[View, Silhouettes]) -> dict[int, float]:
    def best_silhouette(count: int) -> float:
        scores = []
        for view, judge in judges.items():
            some = pixels[view][:: len(pixels[view]) // 1200 + 1]
            score = judge.score(Centres(lloyd(some, dbndi(some, count)).centres).predict(pixels[view]))
            scores.append(score if view in (PLAIN, WHITENED) or score > CLEAR else 0)
        return max(scores)

    counts = [count for count in SUGGESTED if count <= len(pixels[PLAIN])]
    return dict(zip(counts, on_threads(best_silhouette, counts), strict=True))


def _coherence(scene: Scene, positions: Indices, centres: Centres) -> float:
    """How much more often than by chance a pixel is in the same cluster as its right neighbour."""
    found = scene.at(np.union1d(positions, positions + 1))
    clusters, adjacent = centres.predict(found.pixels), np.diff(found.positions) == 1
    chance = ((np.bincount(clusters) / len(clusters)) ** 2).sum()
    if not adjacent.any() or chance == 1:
        return 0.0
    return float(((np.diff(clusters) == 0)[adjacent].mean() - chance) / (1 - chance))
