"""Clusters a scene in the view where it has the clearest structure. docs/methods.md says why."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Indices, Pixels
from ..core.executor import on_threads
from ..core.process_state import one_blas_thread
from ..core.runtime import phase
from ..core.scene import Scene
from ..core.stage import Classifier, Stage, Transform
from ..features.views import Bases, Part, View
from ..learning.knn import Knn
from ..learning.softmax import Softmax
from ..materials.unmixing import fit_abundances
from .graph import spectral_clusters
from .kmeans import MIN_PIXELS_PER_CLUSTER, Centres, best_kmeans, lloyd, require_pixels
from .seeding import dbndi
from .silhouette import Silhouettes

PLAIN = View("each pixel's standardized spectrum", (Part(basis="pca"),))
WHITENED = View("each pixel's MNF components", (Part(basis="mnf", whitening=1),))
SMOOTHED = View("smoothed spectra", (Part(basis="pca", context="medium"),))
SMOOTHED_MNF = View(
    "smoothed MNF components", (Part(basis="mnf", context="medium", whitening=0.5),)
)
REGIONS = View(
    "widely smoothed MNF and principal components",
    (Part(basis="pca", context="coarse", weight=0.5), Part(basis="mnf", context="coarse")),
)
UNSMOOTHED = [PLAIN, WHITENED]
COMPARED = [*UNSMOOTHED, SMOOTHED, SMOOTHED_MNF]
VIEWS = [*COMPARED, REGIONS]

SAMPLE_SIZE = 10_000  # pixels that are clustered; the rest of the scene follows them
CLEAR_SILHOUETTE = 0.5  # above it, clusters plainly stand apart
FAINT_SILHOUETTE = 0.3  # below it, single spectra show next to no structure
COHERENT_KAPPA = 0.5  # between neighbours' clusters; above it, the scene is made of fields
MIN_CLUSTERS = 2
MAX_SUGGESTED = 20
SURVEY_PIXELS = 1200  # for each quick k-means, as there is one for every view and number
NEARLY_BEST = 0.92  # silhouettes favour few clusters, so the most that score nearly best are taken
N_VOTERS = 5  # sampled pixels that carry a spectral clustering over to each other pixel
ABUNDANCE_INVERSE_TEMPERATURE = 10.0  # a lead of 0.1 in abundance makes odds of e to 1


@dataclass(frozen=True, kw_only=True)
class Clustering:
    stages: list[Stage]  # from the scene to its clusters
    description: str
    silhouette: float
    evidence: dict[int, float]  # the best silhouette for each number of clusters that was tried
    sample_positions: Indices  # of the pixels that it was fitted on, ascending
    sample_clusters: Indices  # the cluster that the stages give each of those


@dataclass(frozen=True, kw_only=True)
class _Partition:
    """What one method made of the sampled pixels in one view."""

    method: str  # as reports name it
    clusters: Indices  # that the silhouette scores
    transforms: tuple[Transform, ...] = ()  # from the view to the classifier's input
    classifier: Classifier

    def predict(self, pixels: Pixels) -> Indices:
        """The clusters that the map gives pixels in the view. These may not be `clusters`."""
        with one_blas_thread():  # as in a pass, since the classifier keeps what it prepares here
            for stage in self.transforms:
                pixels = stage.transform(pixels)
            return self.classifier.predict(pixels)


def fit_clusters(scene: Scene, bases: Bases, n_clusters: int, seed: int) -> Clustering:
    """Chooses a view and a method on a sample of the scene. With 0 clusters, their number too."""
    stack = bases.stack(VIEWS)
    sample_size = max(SAMPLE_SIZE, MIN_PIXELS_PER_CLUSTER * n_clusters)
    with phase(0, 0.5):
        sample = scene.through(*stack.stages()).sample(sample_size, seed)
    require_pixels(len(sample.pixels), max(n_clusters, MIN_CLUSTERS))
    pixels = {view: stack.extract(sample.pixels, view) for view in VIEWS}
    silhouettes = {view: Silhouettes(pixels[view]) for view in COMPARED}

    evidence: dict[int, float] = {}
    with phase(0.5, 0.7):
        if not n_clusters:
            evidence = _survey_counts(pixels, silhouettes)
            n_clusters = _suggest_count(evidence)
    with phase(0.7, 0.9):
        centres = _kmeans_in_each_view(pixels, n_clusters, seed)
    scores = {
        view: silhouettes[view].score(centres[view].predict(pixels[view])) for view in COMPARED
    }

    believable = [view for view in COMPARED if _is_believable(view, scores[view])]
    view = max(believable, key=lambda view: scores[view])
    if scores[view] < FAINT_SILHOUETTE:
        plain_scene = scene.through(*bases.stages(PLAIN))
        if _coherence(plain_scene, sample.positions, centres[PLAIN]) > COHERENT_KAPPA:
            view = REGIONS

    if view not in UNSMOOTHED:
        partition = _by_graph(pixels[view], n_clusters, seed)
    elif view == WHITENED and _is_mixture(pixels[view], n_clusters, bases):
        partition = _by_dominant_material(pixels[view], centres[view])
    else:
        partition = _by_kmeans(pixels[view], centres[view])
    return Clustering(
        stages=[*bases.stages(view), *partition.transforms, partition.classifier],
        description=f"{partition.method} of {view.name}",
        silhouette=Silhouettes(pixels[view]).score(partition.clusters),
        evidence=evidence,
        sample_positions=sample.positions,
        sample_clusters=partition.predict(pixels[view]),
    )


# The number of clusters


def _survey_counts(
    pixels: dict[View, Pixels], silhouettes: dict[View, Silhouettes]
) -> dict[int, float]:
    """The best silhouette that a quick k-means finds in any view, for each number of clusters."""

    def silhouette_in(view: View, n_clusters: int) -> float:
        subsample = pixels[view][:: len(pixels[view]) // SURVEY_PIXELS + 1]
        fit = lloyd(subsample, dbndi(subsample, n_clusters))
        score = silhouettes[view].score(Centres(fit.centres).predict(pixels[view]))
        return score if _is_believable(view, score) else 0

    def best_silhouette(n_clusters: int) -> float:
        return max(silhouette_in(view, n_clusters) for view in COMPARED)

    counts = range(MIN_CLUSTERS, min(MAX_SUGGESTED, len(pixels[PLAIN])) + 1)
    return dict(zip(counts, on_threads(best_silhouette, counts), strict=True))


def _suggest_count(evidence: dict[int, float]) -> int:
    """The most clusters whose silhouette is nearly the best of those for three or more."""
    scores = {count: score for count, score in evidence.items() if count > MIN_CLUSTERS}
    good_enough = NEARLY_BEST * max(scores.values(), default=0)
    good_counts = [count for count, score in scores.items() if score >= good_enough]
    return max(good_counts, default=MIN_CLUSTERS)


# The view


def _kmeans_in_each_view(
    pixels: dict[View, Pixels], n_clusters: int, seed: int
) -> dict[View, Centres]:
    def centres_in(view: View) -> Centres:
        return Centres(best_kmeans(pixels[view], n_clusters, seed).centres)

    return dict(zip(COMPARED, on_threads(centres_in, COMPARED), strict=True))


def _is_believable(view: View, silhouette: float) -> bool:
    """Smoothing tightens any clusters, so a smoothed view counts only if it makes clear ones."""
    return view in UNSMOOTHED or silhouette > CLEAR_SILHOUETTE


def _coherence(scene: Scene, positions: Indices, centres: Centres) -> float:
    """Cohen's kappa between the clusters of some pixels and of their right neighbours."""
    sample = scene.at(np.union1d(positions, positions + 1))
    clusters = centres.predict(sample.pixels)
    is_adjacent = np.diff(sample.positions) == 1
    shares = np.bincount(clusters) / len(clusters)
    chance = (shares**2).sum()
    if not is_adjacent.any() or chance == 1:
        return 0.0
    agreement = (np.diff(clusters) == 0)[is_adjacent].mean()
    return float((agreement - chance) / (1 - chance))


# The method


def _is_mixture(mnf_pixels: Pixels, n_clusters: int, bases: Bases) -> bool:
    """Mixtures of k materials fill k − 1 dimensions, and leave pure noise in all others."""
    n_signal = mnf_pixels.shape[1]
    return n_signal == n_clusters - 1 and n_signal < bases.n_pca_components


def _by_kmeans(pixels: Pixels, centres: Centres) -> _Partition:
    return _Partition(method="k-means", clusters=centres.predict(pixels), classifier=centres)


def _by_dominant_material(pixels: Pixels, centres: Centres) -> _Partition:
    """Unmixes from the centres of k-means, or keeps those where they span no simplex."""
    abundances = fit_abundances(pixels, centres.centres)
    if abundances is None:
        return _by_kmeans(pixels, centres)
    return _Partition(
        method="dominant material",
        clusters=centres.predict(pixels),
        transforms=(abundances,),
        classifier=Softmax(centres.n_outputs, ABUNDANCE_INVERSE_TEMPERATURE),
    )


def _by_graph(pixels: Pixels, n_clusters: int, seed: int) -> _Partition:
    clusters = spectral_clusters(pixels, n_clusters, seed)
    n_neighbors = min(N_VOTERS, len(pixels))
    knn = Knn(pixels=pixels, n_neighbors=n_neighbors, classes=clusters, n_classes=n_clusters)
    return _Partition(method="spectral clustering", clusters=clusters, classifier=knn)
