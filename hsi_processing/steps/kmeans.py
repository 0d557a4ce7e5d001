"""hsi:kmeans"""

from dataclasses import dataclass

from .. import options
from ..clustering.kmeans import Centres, fit_kmeans
from ..core.errors import HsiError
from ..core.runtime import log, phase
from ..pipeline.apply import Fitted
from ..pipeline.call import Input, Output, step
from ..pipeline.clusters import save_clusters
from ..pipeline.source import open_source
from ..reports.page import Report, Score


@dataclass(frozen=True, kw_only=True)
class KMeans(Fitted):
    sse: float
    iterations: int


@step("output", "model", "report", init=options.INITS)
def kmeans(
    input: Input,
    output: Output = None,
    *,
    clusters: int = options.CLUSTERS,
    init: str = "dbndi",
    mask: Input = None,
    bands: str | None = None,
    seed: int = options.SEED,
    model: Output = None,
    report: Output = None,
) -> KMeans:
    """K-means on every valid pixel. Clusters are numbered from 1."""
    if not clusters:
        raise HsiError("CLUSTERS is 0: give a number, or let hsi:cluster suggest one.")
    source = open_source(input, mask, bands)
    with phase(0.15, 0.7):
        fit = fit_kmeans(source.scene, clusters, init, seed)
    log.info("The sum of squared errors is %.6g after %d iterations.", fit.sse, fit.iterations)
    page = Report(
        "K-means clusters",
        f"{source.cube.n_pixels:,} pixels of {source.cube.title}, in {clusters} clusters.",
        [
            Score("Clusters", str(clusters), f"started by {options.INITS[init]}"),
            Score("Sum of squared errors", f"{fit.sse:.5g}", f"after {fit.iterations} iterations"),
        ],
    )
    save_clusters(source, [Centres(fit.centres)], output, model, report, page)
    return KMeans(sse=fit.sse, iterations=fit.iterations)
