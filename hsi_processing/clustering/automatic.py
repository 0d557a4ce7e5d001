"""Clusters a scene by the consensus of many quick clusterings. docs/methods.md says why."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Pixels
from ..core.executor import on_threads
from ..core.process_state import one_blas_thread
from ..core.runtime import phase, settings
from ..core.scene import Scene
from ..core.stage import Stage
from ..features.views import Bases, Part, View
from .consensus import consensus
from .discriminant import fit_discriminant
from .elbow import MIN_CLUSTERS, elbow, unexplained_variance
from .kmeans import Centres, lloyd, require_pixels
from .mixture import mixture_clusters
from .seeding import kmeans_plus_plus

SAMPLE_SIZE = 4000  # pixels that are clustered; the rest of the scene follows them
MIN_PIXELS_PER_CLUSTER = 10  # in that sample, on average
# Each member is fitted once for each of these multiples of the number of clusters. Coarser fits
# show which clusters belong together, and finer ones where a cluster could be cut.
COUNT_FACTORS = (0.75, 1, 1, 1.4)
# A full covariance grows with the square of the features, so each view has few.
N_PRINCIPAL = 3  # brightness and the broad shape of a spectrum
N_DETAILED = 10  # for finer differences; 6 and 16 did about as well
FAINT, EQUAL = 0.35, 1.0  # weights of the MNF components beside the principal ones

PRINCIPAL = Part(basis="pca", n_components=N_PRINCIPAL)


def _mnf(context: str, weight: float = EQUAL) -> Part:
    return Part(basis="mnf", context=context, weight=weight, whitening=1, n_components=N_DETAILED)


def _blend(context: str, weight: float) -> View:
    """A pixel's own broad spectrum, and the finer differences of a context."""
    return View("blend", (PRINCIPAL, _mnf(context, weight)))


class Member(NamedTuple):
    """One kind of clustering in an ensemble."""

    view: View
    is_mixture: bool = True  # or else plain k-means


class Ensemble(NamedTuple):
    members: tuple[Member, ...]
    view: View  # in which the consensus is mapped; its name describes the ensemble


PCA = View("principal components", (Part(basis="pca", n_components=N_DETAILED),))
MNF = View("MNF components", (_mnf(""),))
KMEANS = (Member(PCA, is_mixture=False),)
SPECTRAL = (Member(_blend("", FAINT)), Member(_blend("", EQUAL)))
# As many members see the surroundings as do not: fields gain from them, and small objects lose.
SPATIAL = (
    Member(_blend("medium", FAINT)),
    Member(_blend("coarse", FAINT)),
    Member(_blend("coarse", EQUAL)),
)
PIXEL_PARTS = (PRINCIPAL, _mnf(""))
ALL_PARTS = (*PIXEL_PARTS, _mnf("coarse"))
ENSEMBLES = {
    "auto": Ensemble(
        (*KMEANS, *SPECTRAL, *SPATIAL), View("clusterings of plain and smoothed spectra", ALL_PARTS)
    ),
    "kmeans": Ensemble(KMEANS, View("k-means clusterings of principal components", PCA.parts)),
    "spectral": Ensemble(SPECTRAL, View("Gaussian mixtures of plain spectra", PIXEL_PARTS)),
    "spatial": Ensemble(SPATIAL, View("Gaussian mixtures of smoothed spectra", ALL_PARTS)),
    "mnf": Ensemble(
        (Member(MNF, is_mixture=False),), View("k-means clusterings of MNF components", MNF.parts)
    ),
}


@dataclass(frozen=True, kw_only=True)
class Clustering:
    stages: list[Stage]  # from the scene to its clusters
    description: str
    agreement: float  # how often the ensemble puts two pixels of one cluster together
    evidence: dict[int, float]  # for a suggestion: the unexplained variance, by number of clusters
    sample_positions: Indices  # of the pixels that it was fitted on, ascending
    sample_clusters: Indices  # the cluster that the stages give each of those


def fit_clusters(scene: Scene, bases: Bases, n_clusters: int, method: str, seed: int) -> Clustering:
    """Fits one of the ENSEMBLES on a sample of the scene. With 0 clusters, their number too."""
    ensemble = ENSEMBLES[method]
    views = [PCA, ensemble.view, *(member.view for member in ensemble.members)]
    stack = bases.stack(views)
    sample_size = max(SAMPLE_SIZE, MIN_PIXELS_PER_CLUSTER * n_clusters)
    with phase(0, 0.4):
        sample = scene.through(*stack.stages()).sample(sample_size, seed)
    require_pixels(len(sample.pixels), max(n_clusters, MIN_CLUSTERS))
    pixels = {view: stack.extract(sample.pixels, view) for view in views}

    evidence: dict[int, float] = {}
    with one_blas_thread(), phase(0.4, 0.95):  # more threads would only change the rounding
        if not n_clusters:
            evidence = unexplained_variance(pixels[PCA])
            n_clusters = elbow(evidence)
        clusterings = _fit_members(ensemble.members, pixels, n_clusters, seed)
        clusters, agreement = consensus(clusterings, n_clusters)
        whitening, centres = fit_discriminant(pixels[ensemble.view], clusters)
        mapped = centres.predict(whitening.transform(pixels[ensemble.view]))
    return Clustering(
        stages=[*bases.stages(ensemble.view), whitening, centres],
        description=f"the consensus of {len(clusterings)} {ensemble.view.name}",
        agreement=agreement,
        evidence=evidence,
        sample_positions=sample.positions,
        sample_clusters=mapped,
    )


def _fit_members(
    members: tuple[Member, ...], pixels: dict[View, Pixels], n_clusters: int, seed: int
) -> list[Indices]:
    """Clusters the sample with each member, once for each of the COUNT_FACTORS."""
    runs = list(product(members, COUNT_FACTORS))

    def fit(run: int) -> Indices:
        member, factor = runs[run]
        in_view = pixels[member.view]
        count = min(round(factor * n_clusters), len(in_view))
        start = kmeans_plus_plus(in_view, count, np.random.default_rng([seed, run]))
        with settings(on_progress=None):
            clusters = Centres(lloyd(in_view, start).centres).predict(in_view)
        return mixture_clusters(in_view, clusters, count) if member.is_mixture else clusters

    return list(on_threads(fit, range(len(runs))))
