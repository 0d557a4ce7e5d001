"""hsi:accuracy"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typing_extensions import Unpack

from ..assessment import design_based
from ..assessment.confusion import Confusion
from ..assessment.geometry import distances_to
from ..assessment.intervals import Estimate, Scores, spatial_scores
from ..assessment.matching import partition_agreement
from ..core.arrays import Indices
from ..core.errors import HsiError
from ..core.runtime import log, phase
from ..core.targets import Labels, coordinates_of
from ..declaring import kinds
from ..declaring.common import (
    ASSESS,
    CSV_FILTER,
    LabelOptions,
    MainReportOutput,
    MapInput,
    OutputPath,
    ReferenceInput,
    UnusedScheduler,
)
from ..io.class_map import open_map
from ..io.labels import LabelSource
from ..io.overlay import Overlay
from ..pipeline.call import step
from ..pipeline.provenance import write_report
from ..pipeline.scoring import (
    UNKNOWN_OVERLAP,
    Matching,
    Origin,
    Reading,
    TrainingInput,
    match_classes,
    origin_of,
    read_map,
    require_pixels,
    trained_on,
)
from ..reports.assessment import Assessment, class_columns, write_classes, write_matrix
from ..reports.thumbnail import thumbnail_of_pixels

ADJACENT = 1.5  # pixels: up to a diagonal neighbour
MAX_DISTANCES = 100_000


MATCHES = {
    "auto": "Automatic",
    "none": "By name or id",
    "onetoone": "Clusters, one to one",
    "majority": "Clusters, each to its commonest class",
}
SAMPLINGS = {
    "none": "Not a probability sample",
    "simple": "Simple random or systematic",
    "stratified": "Random, stratified by map class",
}


@dataclass(frozen=True)
class Accuracy:
    oa: Annotated[float, "Overall accuracy"]
    aa: Annotated[float, "Average accuracy"]
    kappa: Annotated[float, "Kappa"]
    pixels: Annotated[int, "Pixels scored"]
    oa_low: Annotated[float, "Lower end of OA's 95% interval"]
    oa_high: Annotated[float, "Upper end of OA's 95% interval"]
    excluded: Annotated[int, "Reference pixels left out as training pixels"]
    unmapped: Annotated[int, "Reference pixels where the map is nodata"]
    confusion_matrix: Annotated[
        Indices, "Pixels, with map classes in rows and reference classes in columns"
    ]
    class_table: Annotated[
        dict[str, list[Any]],
        "The columns of CLASSES, in the matrix's order, as `pandas.DataFrame` takes them",
    ]
    report: Path | None = None
    matrix: Path | None = None
    classes: Path | None = None


@step(
    title="Assess accuracy",
    group=ASSESS,
    tags="confusion matrix, kappa, validation, area estimation, olofsson",
)
def accuracy(
    input: MapInput,
    labels: ReferenceInput,
    *,
    match: Annotated[
        str,
        kinds.Choice(
            "Match classes",
            "Automatic is one to one for our cluster maps, and by name or id otherwise.",
            choices=MATCHES,
        ),
    ] = "auto",
    sampling: Annotated[
        str,
        kinds.Choice(
            "Sampling design",
            "For a probability sample, scores and areas are estimated for the whole map.",
            choices=SAMPLINGS,
        ),
    ] = "none",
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
            "Accuracies, F1, IoU and areas, with their intervals.",
            filter=CSV_FILTER,
            optional=True,
        ),
    ] = None,
    **label_options: Unpack[LabelOptions],
) -> Accuracy:
    """Scores any class map against reference labels.

    Pixels that its model was trained on are left out, and the intervals allow for neighbouring
    pixels erring together. From a probability sample it also estimates areas.

    Examples
    --------
    >>> scores = hsi.accuracy("map.tif", "test.tif")
    >>> scores.oa_low <= scores.oa <= scores.oa_high
    True
    """
    raster = open_map(input)
    label_source = LabelSource(labels, **label_options)
    everything = label_source.read(raster.grid)
    origin = origin_of(raster, training, label_source)
    with phase(0.1, 0.6):
        reading = read_map(raster, everything.positions, origin)
    on_data, trained = reading.classes >= 0, trained_on(raster, origin, everything.positions)
    overlap = 0 if trained is None else int((trained & on_data).sum())
    usable = on_data if trained is None or include_training else on_data & ~trained
    require_pixels(on_data, usable)
    reference = everything.subset(usable).without_empty_classes()
    own_classes = reading.classes[usable]
    log.info("Reference pixels by class: %s.", reference.summary())

    if match == "auto":
        match = "onetoone" if origin.is_clusters else "none"
    matching = match_classes(reading, reference, own_classes, match)
    mapped, count = matching.targets[own_classes], len(matching.legend)
    places = coordinates_of(reference.positions, raster.grid.width)
    if sampling == "none":
        scores, shares = spatial_scores(mapped, reference.classes, count, places), None
    else:
        scores, shares = _from_sample(reading, matching, own_classes, reference, sampling)

    caveat, notes = None, []
    if trained is None:
        caveat = UNKNOWN_OVERLAP
    elif overlap and include_training:
        caveat = f"{overlap:,} of them were used for training, so this score is too high."
    elif overlap:
        notes.append(f"Left out {overlap:,} reference pixels that the model was trained on.")
    if unmapped := int((~on_data).sum()):
        notes.append(
            f"{unmapped:,} reference pixels lie where the map is nodata, and are not scored."
        )
    notes += _nearness(raster, origin, places)
    for note in notes:
        log.info("%s", note)
    log.info(
        "OA %.4f, AA %.4f, kappa %.4f on %s pixels.",
        scores.overall.value,
        scores.average.value,
        scores.kappa.value,
        f"{len(reference):,}",
    )
    if caveat:
        log.warning("%s", caveat)

    counts = Confusion.of(mapped, reference.classes, count).matrix
    areas = np.bincount(matching.targets, reading.areas, count)
    assessment = Assessment(matching.legend, counts, scores, areas, reading.in_hectares, shares)
    if matrix:
        write_matrix(Path(matrix), assessment)
    if classes:
        write_classes(Path(classes), assessment)
    if report:
        from ..reports.accuracy import accuracy_report

        title = "Map" if match == "none" else "Clusters, as their classes"
        pictures = {
            title: np.append(matching.targets, -1)[reading.picture],
            "Reference pixels scored": thumbnail_of_pixels(
                raster.grid.shape, reference.positions, reference.classes
            ),
        }
        pairs = list(zip(reading.legend.names, matching.targets.tolist(), strict=True))
        agreement = None if match == "none" else partition_agreement(own_classes, reference.classes)
        write_report(
            report,
            accuracy_report(
                raster.title, assessment, pictures, pairs, matching.how, agreement, caveat, notes
            ),
        )
    oa = scores.overall
    excluded = 0 if include_training else overlap
    return Accuracy(
        oa.value,
        scores.average.value,
        scores.kappa.value,
        len(reference),
        float(oa.low),
        float(oa.high),
        excluded,
        unmapped,
        counts,
        class_columns(assessment),
    )


def _from_sample(
    reading: Reading, matching: Matching, strata: Indices, reference: Labels, sampling: str
) -> tuple[Scores, list[Estimate]]:
    """Strata are the map's classes. A simple sample is stratified afterwards if it can be."""
    mapped, areas = matching.targets[strata], reading.areas
    sizes = np.bincount(strata, minlength=len(areas))
    if sampling == "simple" and sizes.min() < 2:
        strata, areas = np.zeros_like(strata), areas.sum(keepdims=True)
    elif not sizes.all():
        raise HsiError(
            f"The map class {reading.legend.names[sizes.argmin()]} has no reference pixel, so "
            "the sample is not stratified by map class: add samples there, or change SAMPLING."
        )
    return design_based.estimate(mapped, reference.classes, len(matching.legend), strata, areas)


def _nearness(raster: Overlay, origin: Origin, places: Indices) -> list[str]:
    if not origin.records:
        return []
    positions = np.concatenate([record.on(raster.grid) for record in origin.records])
    targets = coordinates_of(positions, raster.grid.width)
    if not len(targets):
        return ["The model was trained outside this map."]
    distances = distances_to(targets, places[:: -(-len(places) // MAX_DISTANCES)])
    adjacent = (distances <= ADJACENT).mean()
    warning = (
        " Such pixels flatter a map: a split by blocks avoids them." if adjacent > 0.25 else ""
    )
    return [
        f"The scored pixels lie a median of {np.median(distances):.1f} pixels from the nearest "
        f"training pixel, and {100 * adjacent:.0f}% of them touch one.{warning}"
    ]
