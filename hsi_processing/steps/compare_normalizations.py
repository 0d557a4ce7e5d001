"""hsi:comparenormalizations"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typing_extensions import Unpack

from ..assessment.matching import matched_confusion
from ..clustering.kmeans import Centres, fit_kmeans
from ..core.limits import MAX_CLUSTERS
from ..core.runtime import log, part_of_progress
from ..core.scene import Scene
from ..declaring import kinds
from ..declaring.common import (
    ASSESS,
    SEED,
    Bands,
    CubeInput,
    LabelOptions,
    LabelsInput,
    MainReportOutput,
    MaskInput,
    Scheduler,
    TableOutput,
)
from ..features.normalization import fit_normalization
from ..io.label_samples import read_for_learning
from ..io.labels import LabelSource
from ..pipeline.call import step
from ..pipeline.inputs import open_input, training_examples
from ..pipeline.provenance import write_report
from ..reports.assessment import NormalizationScore, write_normalizations
from .normalize import NORMALIZATIONS, PERCENTILE, TIES


@dataclass(frozen=True)
class NormalizationComparison:
    best: Annotated[str, "The method with the highest kappa"]
    kappas: Annotated[dict[str, float], "Each method's kappa"]
    report: Path | None = None
    table: Path | None = None


@step(title="Compare normalizations", group=ASSESS, tags="benchmark, kmeans, paper")
def compare_normalizations(
    input: CubeInput,
    labels: LabelsInput,
    *,
    clusters: Annotated[
        int,
        kinds.Number(
            "Clusters (0: as many as classes)",
            "Clusters are matched to classes one to one.",
            low=0,
            high=MAX_CLUSTERS,
        ),
    ] = 0,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    report: MainReportOutput = None,
    table: TableOutput = None,
    **label_options: Unpack[LabelOptions],
) -> NormalizationComparison:
    """Finds the normalization after which k-means agrees best with some labels.

    It clusters the labelled pixels by DBNDI k-means after each of the ten normalizations and after
    none. This is the study of Naeini, Babadi and Homayouni in one run.

    Examples
    --------
    >>> best = hsi.compare_normalizations("cube.tif", "labels.gpkg", field="class").best
    >>> normalized = hsi.normalize("cube.tif", method=best).output
    """
    source = open_input(input, mask, bands)
    known = read_for_learning(LabelSource(labels, **label_options), source.cube.grid, source.scene)
    examples = training_examples(source, known, SEED)
    labelled = Scene.of(examples.pixels[None])
    n_clusters = clusters or examples.targets.n_classes
    methods = sorted(NORMALIZATIONS, key=lambda method: method != "none")
    scores = []
    for index, method in enumerate(methods):
        with part_of_progress(index, len(methods), start=0.2, end=0.95):
            pixels = fit_normalization(labelled, method, TIES, PERCENTILE).transform(
                examples.pixels
            )
            fit = fit_kmeans(Scene.of(pixels[None]), n_clusters, "dbndi", SEED)
        confusion = matched_confusion(
            Centres(fit.centres).predict(pixels), examples.targets.classes
        )
        scores.append(
            NormalizationScore(method, NORMALIZATIONS[method], confusion, fit.sse, fit.iterations)
        )
        log.info("%s: kappa %.4f, OA %.4f.", method, confusion.kappa, confusion.overall)
    kappas = {score.method: score.confusion.kappa for score in scores}
    best = max(kappas, key=kappas.__getitem__)
    if table:
        write_normalizations(Path(table), scores)
    if report:
        from ..reports.comparisons import normalizations_report

        page = normalizations_report(source.cube.title, len(examples), n_clusters, scores, best)
        write_report(report, page)
    return NormalizationComparison(best, kappas)
