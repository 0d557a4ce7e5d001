"""hsi:cluster"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from ..clustering.automatic import fit_clusters
from ..core.arrays import Vector
from ..core.limits import MAX_CLUSTERS
from ..core.runtime import log, phase
from ..declaring import kinds
from ..declaring.common import (
    MAP,
    SEED,
    Bands,
    ClustersOutput,
    CubeInput,
    MainReportOutput,
    MaskInput,
    ModelOutput,
    Scheduler,
    Seed,
)
from ..features.views import fit_bases
from ..numerics.moments import group_sums
from ..pipeline.call import step
from ..pipeline.clusters import save_clusters
from ..pipeline.features import Fitted
from ..pipeline.inputs import open_input
from ..reports.clusters import automatic_clusters_report, evidence_picture

METHODS = {
    "auto": "Automatic (the next three together)",
    "kmeans": "K-means of principal components",
    "spectral": "Gaussian mixtures of each pixel's spectrum",
    "spatial": "Gaussian mixtures of smoothed spectra",
    "mnf": "K-means of MNF components",
}


@dataclass(frozen=True, kw_only=True)
class Clustered(Fitted):
    cluster_count: Annotated[int, "Clusters"]
    chosen: Annotated[str, "The method and the features, in words"]
    centres: Annotated[Vector, "Clusters × bands in use: their mean spectra, from a sample"]
    report: Path | None = None


@step(title="Cluster (one step)", group=MAP, tags="unsupervised, automatic, segmentation")
def cluster(
    input: CubeInput,
    output: ClustersOutput = None,
    *,
    clusters: Annotated[
        int,
        kinds.Number(
            "Clusters (0: suggested)",
            "The report plots the evidence for a suggested number.",
            low=0,
            high=MAX_CLUSTERS,
        ),
    ] = 0,
    method: Annotated[
        str,
        kinds.Choice(
            "Method",
            "Which clusterings are combined. Smoothed spectra suit fields, each pixel's own "
            "suit small objects, and MNF components suit materials that mix gradually.",
            choices=METHODS,
        ),
    ] = "auto",
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    seed: Seed = SEED,
    model: ModelOutput = None,
    report: MainReportOutput = None,
) -> Clustered:
    """Groups a cube's pixels into materials, with no labels and nothing to tune.

    It keeps together the pixels that many clusterings of plain and smoothed spectra agree on.
    It can suggest the number of clusters, and errs high: merging is easier than splitting.

    Examples
    --------
    >>> hsi.cluster("cube.tif", clusters=7).centres.shape
    (7, 120)
    """
    source = open_input(input, mask, bands)
    with phase(0.15, 0.3):
        bases = fit_bases(source.scene, source.cube.sample.positions)
    with phase(0.3, 0.68):
        found = fit_clusters(source.scene, bases, clusters, method, seed)
    n_clusters = found.stages[-1].n_outputs
    log.info("Made %d clusters by %s.", n_clusters, found.description)
    with phase(0.68, 0.7):
        spectra = source.scene.at(found.sample_positions).pixels
    sizes = np.bincount(found.sample_clusters, minlength=n_clusters)[:, None]
    centres = group_sums(spectra, found.sample_clusters, n_clusters) / np.where(
        sizes, sizes, np.nan
    )
    page = automatic_clusters_report(source.cube.title, source.cube.n_pixels, found)
    if report and found.evidence:
        page.pictures.append(evidence_picture(found))
    fitted = save_clusters(source, found.stages, page, output=output, model=model, report=report)
    return Clustered(
        model=fitted, cluster_count=n_clusters, chosen=found.description, centres=centres
    )
