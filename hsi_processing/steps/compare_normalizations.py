"""hsi:comparenormalizations"""

from dataclasses import dataclass
from pathlib import Path

from .. import options
from ..assessment.matching import matched_confusion
from ..clustering.kmeans import Centres, fit_kmeans
from ..core.runtime import log, phase
from ..core.scene import Scene
from ..features.normalization import fit_normalization
from ..io.labels import Symbology
from ..pipeline.call import Input, Output, as_path, step, write_report
from ..pipeline.source import open_source, training_examples
from ..reports.page import write_csv

COLUMNS = ["method", "kappa", "oa", "aa", "sse", "iterations"]


@dataclass(frozen=True)
class NormalizationComparison:
    best: str
    kappas: dict[str, float]
    report: Path | None = None
    table: Path | None = None


@step("report", "table")
def compare_normalizations(
    input: Input,
    labels: Input,
    *,
    field: str | None = None,
    zero_is_class: bool = False,
    symbology: Symbology | None = None,
    clusters: int = 0,
    mask: Input = None,
    bands: str | None = None,
    report: Output = None,
    table: Output = None,
) -> NormalizationComparison:
    """Normalizes and clusters the labelled pixels by each method, and scores the clusters."""
    source = open_source(input, mask, bands)
    examples = training_examples(source, labels, field, zero_is_class, symbology, options.SEED)
    labelled, count = Scene.of(examples.pixels[None]), clusters or examples.targets.n_classes
    methods = sorted(options.NORMALIZATIONS, key=lambda method: method != "none")
    rows, kappas = [], {}
    for done, method in enumerate(methods):
        with phase(0.2 + 0.75 * done / len(methods), 0.2 + 0.75 * (done + 1) / len(methods)):
            stage = fit_normalization(labelled, method, "dense", options.PERCENTILE)
            pixels = stage.transform(examples.pixels)
            fit = fit_kmeans(Scene.of(pixels[None]), count, "dbndi", options.SEED)
        confusion = matched_confusion(
            Centres(fit.centres).predict(pixels), examples.targets.classes
        )
        kappas[method] = confusion.kappa
        rows.append(
            [method, confusion.kappa, confusion.overall, confusion.average, fit.sse, fit.iterations]
        )
        log.info("%s: kappa %.4f, OA %.4f.", method, confusion.kappa, confusion.overall)
    best = max(kappas, key=kappas.__getitem__)
    if table:
        write_csv(as_path(table), COLUMNS, rows)
    if report:
        from ..reports.comparisons import normalizations_report

        write_report(
            report,
            normalizations_report(source.cube.title, len(examples.pixels), count, rows, best),
        )
    return NormalizationComparison(best, kappas)
