"""hsi:accuracy"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import options
from ..assessment import design_based
from ..assessment.confusion import Confusion
from ..assessment.geometry import distances_to
from ..assessment.intervals import Estimate, Scores, spatial_scores
from ..assessment.matching import partition_agreement
from ..core.arrays import Indices
from ..core.errors import HsiError
from ..core.runtime import log, phase
from ..core.targets import Labels, coordinates_of
from ..io.labels import Symbology, read_labels
from ..io.overlay import Overlay
from ..pipeline.call import Input, Output, as_path, step, write_report
from ..pipeline.scoring import (
    UNKNOWN_OVERLAP,
    Matching,
    Origin,
    Reading,
    match_classes,
    open_map,
    origin_of,
    read_map,
    require_pixels,
    trained_on,
)
from ..reports.assessment import Assessment, write_classes, write_matrix
from ..reports.thumbnail import thumbnail_of_pixels

ADJACENT = 1.5  # pixels: up to a diagonal neighbour
MAX_DISTANCES = 100_000


@dataclass(frozen=True)
class Accuracy:
    oa: float
    aa: float
    kappa: float
    pixels: int  # that were scored
    oa_low: float  # of the 95% interval
    oa_high: float
    excluded: int  # reference pixels left out because they were trained on
    unmapped: int  # reference pixels where the map is nodata
    report: Path | None = None
    matrix: Path | None = None
    classes: Path | None = None


@step("report", "matrix", "classes", match=options.MATCHES, sampling=options.SAMPLINGS)
def accuracy(
    input: Input,
    labels: Input,
    *,
    field: str | None = None,
    zero_is_class: bool = False,
    symbology: Symbology | None = None,
    match: str = "auto",
    sampling: str = "none",
    training: Input = None,
    include_training: bool = False,
    report: Output = None,
    matrix: Output = None,
    classes: Output = None,
) -> Accuracy:
    """Scores any class raster against reference labels that its model was not trained on."""
    raster = open_map(input)
    everything = read_labels(labels, raster.grid, field, zero_is_class, symbology)
    origin = origin_of(raster, training, field, zero_is_class)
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
        write_matrix(as_path(matrix), assessment)
    if classes:
        write_classes(as_path(classes), assessment)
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
