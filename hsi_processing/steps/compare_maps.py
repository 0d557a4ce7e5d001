"""hsi:comparemaps"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from typing_extensions import Unpack

from ..assessment.intervals import proportion
from ..assessment.mcnemar import mcnemar
from ..core.arrays import Indices
from ..core.legend import Legend, name_key
from ..core.runtime import log, phase
from ..core.targets import coordinates_of
from ..declaring import kinds
from ..declaring.common import (
    ASSESS,
    LabelOptions,
    MainReportOutput,
    MapInput,
    ReferenceInput,
    UnusedScheduler,
)
from ..declaring.types import RasterSource
from ..io.class_map import open_map
from ..io.labels import LabelSource
from ..pipeline.call import step
from ..pipeline.provenance import write_report
from ..pipeline.scoring import (
    UNKNOWN_OVERLAP,
    Matching,
    Reading,
    TrainingInput,
    match_classes,
    origin_of,
    read_map,
    require_pixels,
    trained_on,
)


@dataclass(frozen=True)
class MapComparison:
    p_value: Annotated[float, "McNemar's exact p-value"]
    spatial_p_value: Annotated[float, "The p-value that allows for clumped errors"]
    report: Path | None = None


@step(title="Compare two maps", group=ASSESS, tags="mcnemar, significance, difference")
def compare_maps(
    input: MapInput,
    other: Annotated[RasterSource, kinds.Raster("Other map", "Of the same area, on any grid.")],
    labels: ReferenceInput,
    *,
    training: TrainingInput = None,
    scheduler: UnusedScheduler = None,
    report: MainReportOutput = None,
    **label_options: Unpack[LabelOptions],
) -> MapComparison:
    """Tests whether one map is really more accurate than another, and shows where they disagree.

    This is McNemar's test, on the reference pixels that both cover and neither was trained on.

    Examples
    --------
    >>> hsi.compare_maps("map.tif", "map.tif", "test.tif").spatial_p_value
    1.0
    """
    first = open_map(input)
    rasters, grid = (first, open_map(other, first.grid)), first.grid
    label_source = LabelSource(labels, **label_options)
    everything = label_source.read(grid)
    origins = [origin_of(raster, training, label_source) for raster in rasters]
    with phase(0.1, 0.7):
        readings = [
            read_map(raster, everything.positions, origin)
            for raster, origin in zip(rasters, origins, strict=True)
        ]
    trained = [
        trained_on(raster, origin, everything.positions)
        for raster, origin in zip(rasters, origins, strict=True)
    ]
    on_data = (readings[0].classes >= 0) & (readings[1].classes >= 0)
    usable = on_data & ~np.any(
        [np.zeros_like(on_data) if part is None else part for part in trained], axis=0
    )
    require_pixels(on_data, usable)
    reference = everything.subset(usable).without_empty_classes()
    matchings = [
        match_classes(
            reading,
            reference,
            reading.classes[usable],
            "onetoone" if origin.is_clusters else "none",
        )
        for reading, origin in zip(readings, origins, strict=True)
    ]
    right = [
        m.targets[r.classes[usable]] == reference.classes
        for m, r in zip(matchings, readings, strict=True)
    ]
    places = coordinates_of(reference.positions, grid.width)
    test = mcnemar(right[0], right[1], places)

    notes = [UNKNOWN_OVERLAP] * any(part is None for part in trained)
    if count := int((on_data & ~usable).sum()):
        notes.append(f"Left out {count:,} reference pixels that either map's model was trained on.")
    if count := int((~on_data).sum()):
        notes.append(
            f"{count:,} reference pixels lie where either map is nodata, and are not scored."
        )
    for note in notes:
        log.warning("%s", note)
    log.info(
        "Only the first map is right on %d pixels, and only the other on %d.",
        test.only_first,
        test.only_second,
    )
    if report:
        from ..reports.comparisons import maps_report

        titles = (
            [first.title, rasters[1].title]
            if first.title != rasters[1].title
            else ["Map", "Other map"]
        )
        accuracies = [proportion(hits, places) for hits in right]
        pictures, legend = _on_one_legend(readings, matchings)
        write_report(
            report, maps_report(titles, accuracies, test, len(reference), pictures, legend, notes)
        )
    return MapComparison(test.p_value, test.spatial_p_value)


def _on_one_legend(
    readings: list[Reading], matchings: list[Matching]
) -> tuple[list[Indices], Legend]:
    """Both maps' pictures in the first one's legend, with any classes that only the second has."""
    first, second = (matching.legend for matching in matchings)
    shared = matchings[0].reference_count
    keys, names, places = (
        [name_key(name) for name in first.names],
        list(first.names),
        list(range(shared)),
    )
    for name in second.names[shared:]:
        if name_key(name) not in keys:
            keys.append(name_key(name))
            names.append(name)
        places.append(keys.index(name_key(name)))
    targets = matchings[0].targets, np.take(places, matchings[1].targets)
    pictures = [
        np.append(own, -1)[reading.picture] for own, reading in zip(targets, readings, strict=True)
    ]
    return pictures, Legend.of(
        range(len(names)), dict(enumerate(names)), dict(enumerate(first.colours))
    )
