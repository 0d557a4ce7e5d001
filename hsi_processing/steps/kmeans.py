"""hsi:kmeans"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ..clustering.kmeans import Centres, fit_kmeans
from ..core.arrays import Pixels
from ..core.limits import MAX_CLUSTERS
from ..core.runtime import log, phase
from ..declaring import kinds
from ..declaring.common import (
    MAP,
    SEED,
    Bands,
    ClustersOutput,
    CubeInput,
    MaskInput,
    ModelOutput,
    ReportOutput,
    Scheduler,
    Seed,
)
from ..pipeline.call import step
from ..pipeline.clusters import save_clusters
from ..pipeline.features import Fitted
from ..pipeline.inputs import open_input
from ..reports.clusters import kmeans_report

INITS = {"dbndi": "DBNDI (density-based)", "kmeans++": "k-means++", "random": "Random pixels"}


@dataclass(frozen=True, kw_only=True)
class KMeans(Fitted):
    sse: Annotated[float, "Sum of squared errors"]
    iterations: Annotated[int, "Iterations"]
    centres: Annotated[Pixels, "Clusters × bands in use; the first row is cluster 1"]
    report: Path | None = None


@step(title="K-means (DBNDI)", group=MAP, tags="unsupervised, cluster, kmeans")
def kmeans(
    input: CubeInput,
    output: ClustersOutput = None,
    *,
    clusters: Annotated[
        int, kinds.Number("Clusters", "How many to find.", low=1, high=MAX_CLUSTERS)
    ] = 8,
    init: Annotated[
        str, kinds.Choice("Start from", "How the first centres are chosen.", choices=INITS)
    ] = "dbndi",
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    seed: Seed = SEED,
    model: ModelOutput = None,
    report: ReportOutput = None,
) -> KMeans:
    """Clusters every valid pixel by k-means.

    Started by DBNDI, from dense pixels that lie far apart, it gives the same map on every run.

    Examples
    --------
    >>> result = hsi.kmeans("cube.tif", clusters=7)
    >>> result.output.shape, result.centres.shape
    ((64, 64), (7, 120))
    """
    source = open_input(input, mask, bands)
    cube = source.cube
    with phase(0.15, 0.7):
        fit = fit_kmeans(source.scene, clusters, init, seed)
    log.info("The sum of squared errors is %.6g after %d iterations.", fit.sse, fit.iterations)
    page = kmeans_report(cube.title, cube.n_pixels, clusters, INITS[init], fit.sse, fit.iterations)
    fitted = save_clusters(
        source,
        [Centres(fit.centres)],
        page,
        output=output,
        model=model,
        report=report,
        known=fit.clusters,
    )
    return KMeans(model=fitted, sse=fit.sse, iterations=fit.iterations, centres=fit.centres.copy())
