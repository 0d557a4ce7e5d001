"""hsi:cluster"""

from dataclasses import dataclass

from .. import options
from ..clustering.automatic import fit_clusters
from ..core.runtime import log, phase
from ..features.views import fit_bases
from ..pipeline.apply import Fitted
from ..pipeline.call import Input, Output, step
from ..pipeline.clusters import save_clusters
from ..pipeline.source import open_source
from ..reports.page import Picture, Report, Score


@dataclass(frozen=True, kw_only=True)
class Clustered(Fitted):
    cluster_count: int
    chosen: str  # the method and the features, in words


@step("output", "model", "report")
def cluster(
    input: Input,
    output: Output = None,
    *,
    clusters: int = 0,
    mask: Input = None,
    bands: str | None = None,
    seed: int = options.SEED,
    model: Output = None,
    report: Output = None,
) -> Clustered:
    """Clusters with nothing to tune. With 0 `clusters`, their number is suggested too."""
    source = open_source(input, mask, bands)
    with phase(0.15, 0.3):
        bases = fit_bases(source.scene, source.cube.sample.positions)
    with phase(0.3, 0.7):
        found = fit_clusters(source.scene, bases, clusters, seed)
    count = found.stages[-1].n_outputs
    log.info("Made %d clusters by %s.", count, found.description)
    page = Report(
        "Clusters",
        f"{source.cube.n_pixels:,} pixels of {source.cube.title}, in {count} clusters by "
        f"{found.description}.",
        [
            Score("Clusters", str(count), "as given" if clusters else "suggested"),
            Score("Silhouette", f"{found.silhouette:.2f}", "clear above 0.5, faint below 0.3"),
        ],
    )
    if report and found.evidence:
        from ..reports.figures import curves

        png = curves(
            list(found.evidence),
            "Clusters",
            {"Silhouette": {"Best view": list(found.evidence.values())}},
            count,
        )
        caption = (
            "How well each number of clusters stands apart. The suggestion is the largest number "
            "that scores nearly best."
        )
        page.pictures.append(Picture("How many clusters?", png, caption))
    save_clusters(source, found.stages, output, model, report, page)
    return Clustered(cluster_count=count, chosen=found.description)
