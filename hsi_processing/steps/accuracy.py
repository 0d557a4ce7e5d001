"""hsi:accuracy"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np
from typing_extensions import Unpack

from ..assessment.matching import partition_agreement
from ..assessment.value_errors import pooled
from ..core.arrays import Indices
from ..core.runtime import log
from ..declaring import kinds
from ..declaring.common import (
    ASSESS,
    CSV_FILTER,
    LabelOptions,
    MainReportOutput,
    OutputPath,
    ReferenceInput,
    UnusedScheduler,
)
from ..declaring.types import RasterSource
from ..io.class_map import require_one_band
from ..io.labels import LabelSource
from ..io.overlay import Overlay
from ..pipeline.assessing import Findings, assess, class_reference
from ..pipeline.call import step
from ..pipeline.provenance import write_report
from ..pipeline.scoring import Mapping, TrainingInput
from ..pipeline.value_assessing import ValueFindings, assess_values, require_no_class_options
from ..reports.assessment import class_columns, write_classes, write_matrix
from ..reports.page import Report
from ..reports.thumbnail import thumbnail_of_pixels

MATCHES = {
    "auto": "Automatic",
    "none": "By name or id",
    "onetoone": "Clusters, one to one",
    "majority": "Clusters, each to its commonest class",
    "values": "Quantities, and no classes",
}
SAMPLINGS = {
    "none": "Not a probability sample",
    "simple": "Simple random or systematic",
    "stratified": "Random, stratified by map class",
    "auto": "Automatic",
}


@dataclass(frozen=True)
class Accuracy:
    headline: Annotated[str, "The score, with all that qualifies it"]
    oa: Annotated[float, "Overall accuracy"]
    aa: Annotated[float, "Average accuracy"]
    kappa: Annotated[float, "Kappa"]
    pixels: Annotated[int, "Pixels scored"]
    oa_low: Annotated[float, "Lower end of OA's 95% interval"]
    oa_high: Annotated[float, "Upper end of OA's 95% interval"]
    excluded: Annotated[int, "Reference pixels left out as training pixels"]
    unmapped: Annotated[int, "Reference pixels where the map is nodata"]
    outside: Annotated[int, "Reference pixels outside the map"]
    blank: Annotated[int, "Points of a sample that have no class"]
    scored_share: Annotated[float, "Share of the reference that was scored, training pixels aside"]
    patches: Annotated[int, "Patches or plots scored"]
    overlap: Annotated[str, "How well training pixels are known: known, declared or unknown"]
    shared_share: Annotated[float, "Share of the scored pixels in patches with training pixels"]
    oa_new_patches: Annotated[float, "Overall accuracy on the other patches"]
    untested: Annotated[str, "The map's classes with no reference pixel"]
    confusion_matrix: Annotated[
        Indices, "Pixels, with map classes in rows and reference classes in columns"
    ]
    class_table: Annotated[
        dict[str, list[Any]],
        "The columns of CLASSES, in the matrix's order, as `pandas.DataFrame` takes them",
    ]
    rmse: Annotated[float | None, "Of quantities: the root mean square error, over all"] = None
    mae: Annotated[float | None, "Of quantities: the mean absolute error"] = None
    bias: Annotated[float | None, "Of quantities: the mean of mapped less measured"] = None
    r2: Annotated[float | None, "Of quantities: R², or its mean"] = None
    report: Path | None = None
    matrix: Path | None = None
    classes: Path | None = None


@step(
    title="Assess accuracy",
    group=ASSESS,
    tags="confusion matrix, kappa, validation, area estimation, olofsson, rmse",
)
def accuracy(
    input: Annotated[
        RasterSource, kinds.ClassMap("Map", "Any raster of class ids, or a band for each quantity.")
    ],
    labels: ReferenceInput,
    *,
    match: Annotated[
        str,
        kinds.Choice(
            "Match classes",
            "Automatic is one to one for our cluster maps. Otherwise it goes by name or id, "
            "and refuses where that is in doubt.",
            choices=MATCHES,
        ),
    ] = "auto",
    mapping: Mapping = None,
    sampling: Annotated[
        str,
        kinds.Choice(
            "Sampling design",
            "For a probability sample, scores and areas are estimated for the whole map. Automatic "
            "knows one from “Draw a sample”, and takes any other labels for none.",
            choices=SAMPLINGS,
        ),
    ] = "auto",
    training: TrainingInput = None,
    include_training: Annotated[
        bool,
        kinds.Switch(
            "Score training pixels too",
            "Makes the score too high. For comparing with papers that do so.",
            advanced=True,
        ),
    ] = False,
    scheduler: UnusedScheduler = None,
    report: MainReportOutput = None,
    matrix: Annotated[
        OutputPath,
        kinds.FileOutput(
            "Confusion matrix",
            "Map classes in rows, reference classes in columns.",
            filter=CSV_FILTER,
            optional=True,
        ),
    ] = None,
    classes: Annotated[
        OutputPath,
        kinds.FileOutput(
            "Figures by class",
            "Accuracies, F1, IoU and areas, or each quantity's errors, with their intervals.",
            filter=CSV_FILTER,
            optional=True,
        ),
    ] = None,
    **label_options: Unpack[LabelOptions],
) -> Accuracy:
    """Scores any map of classes or quantities against reference labels.

    Pixels that its model was trained on are left out, and the intervals allow for neighbouring
    pixels erring together. From a probability sample it scores the whole map, and
    estimates areas.

    Examples
    --------
    >>> scores = hsi.accuracy("map.tif", "test.tif")
    >>> scores.oa_low <= scores.oa <= scores.oa_high
    True
    """
    raster = Overlay(input)
    source = LabelSource(labels, **label_options)
    reference = class_reference(raster, source, match, sampling)
    if reference is None:
        require_no_class_options(match, sampling, matrix)
        of_values = assess_values(
            raster,
            source,
            match=match,
            mapping=mapping,
            training=training,
            include_training=include_training,
        )
        return _value_results(of_values, report, classes)
    found = assess(
        require_one_band(raster),
        source,
        reference,
        match=match,
        mapping=mapping,
        sampling=sampling,
        training=training,
        include_training=include_training,
    )
    return _class_results(found, report, matrix, classes)


def _class_results(
    found: Findings, report: OutputPath, matrix: OutputPath, classes: OutputPath
) -> Accuracy:
    assessment = found.assessment
    scores = assessment.scores
    for note in found.notes:
        log.info("%s", note)
    log.info(
        "OA %.4f, AA %.4f, kappa %.4f.",
        scores.overall.value,
        scores.average.value,
        scores.kappa.value,
    )
    say = log.warning if found.is_qualified else log.info
    say("%s", found.headline)
    if matrix:
        write_matrix(Path(matrix), assessment)
    if classes:
        write_classes(Path(classes), assessment)
    if report:
        write_report(report, _report(found))
    return Accuracy(
        headline=found.headline,
        oa=scores.overall.value,
        aa=scores.average.value,
        kappa=scores.kappa.value,
        oa_low=float(scores.overall.low),
        oa_high=float(scores.overall.high),
        pixels=found.completeness.n_scored,
        patches=found.n_patches,
        scored_share=found.completeness.share,
        excluded=found.n_excluded,
        unmapped=found.completeness.n_unmapped,
        outside=found.completeness.n_outside,
        blank=found.completeness.n_blank,
        overlap=found.overlap,
        shared_share=found.shared_share,
        oa_new_patches=found.oa_new_patches,
        untested=", ".join(found.untested),
        confusion_matrix=assessment.counts,
        class_table=class_columns(assessment),
    )


def _value_results(found: ValueFindings, report: OutputPath, table: OutputPath) -> Accuracy:
    for note in found.notes:
        log.info("%s", note)
    say = log.warning if found.qualifications else log.info
    say("%s", found.headline)
    scores = found.scores
    if table:
        scores.write_table(Path(table))
    if report:
        from ..reports.quantities import scores_report

        write_report(report, scores_report("Accuracy", found.headline, scores, found.notes))
    of_classes = ("oa", "aa", "kappa", "oa_low", "oa_high", "shared_share", "oa_new_patches")
    return Accuracy(
        headline=found.headline,
        pixels=found.n_pixels,
        patches=scores.n_plots,
        scored_share=found.scored_share,
        excluded=found.n_excluded,
        unmapped=found.n_unmapped,
        outside=found.n_outside,
        blank=found.n_blank,
        overlap=found.overlap,
        untested=", ".join(scores.unscored),
        confusion_matrix=np.empty((0, 0), np.int64),
        class_table=scores.columns,
        **cast(Any, dict.fromkeys(of_classes, np.nan) | pooled(scores.errors)),
    )


def _report(found: Findings) -> Report:
    from ..reports.accuracy import accuracy_report

    reading = found.examined.reading
    matching = found.matching
    scored = found.scored
    title = "Clusters, as their classes" if matching.is_clusters else "Map"
    shape = found.examined.raster.grid.shape
    pictures = {
        title: np.append(matching.targets, -1)[reading.picture],
        "Reference pixels scored": thumbnail_of_pixels(shape, scored.positions, scored.classes),
    }
    pairs = list(zip(reading.legend.names, matching.targets.tolist(), strict=True))
    agreement = None
    if matching.is_clusters:
        agreement = partition_agreement(reading.at(scored.positions), scored.classes)
    return accuracy_report(
        found.headline, found.assessment, pictures, pairs, matching.how, agreement, found.notes
    )
