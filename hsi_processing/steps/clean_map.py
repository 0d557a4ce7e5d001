"""hsi:cleanmap"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .. import options
from ..core.arrays import Indices
from ..core.block import Box
from ..core.errors import HsiError
from ..core.executor import on_threads
from ..core.legend import Legend
from ..features.majority import majority
from ..io.class_map import class_values, create_class_map, read_boxes, strips
from ..io.class_table import read_class_table
from ..io.overlay import Overlay
from ..pipeline.call import Input, Output, as_path, provenance, step
from ..pipeline.scoring import open_map


@dataclass(frozen=True)
class Cleaned:
    output: Path | None = None


@step("output")
def clean_map(
    input: Input,
    output: Output,
    *,
    radius: int = options.RADIUS,
    confidence: Input = None,
    threshold: float = options.THRESHOLD,
) -> Cleaned:
    """Blanks pixels whose `confidence` is below the threshold, then applies a majority filter."""
    raster, seen = open_map(input), set[int]()
    certainty = None if confidence is None else Overlay(confidence, raster.grid)
    if certainty and certainty.band_count > 1:
        raise HsiError(
            f"CONFIDENCE has {certainty.band_count} bands: give the confidence, not the "
            "probabilities."
        )
    for _, block in read_boxes(raster):
        class_values(block.compressed(), raster.title, seen)
    if not seen:
        raise HsiError(f"{raster.title} is nodata throughout: give a map with classes.")
    names, colours = read_class_table(raster.name)
    legend = Legend.of(sorted(seen | set(names)), names, colours)

    def cleaned(box: Box) -> tuple[Box, Indices]:
        wider = box.grown(radius, raster.grid.shape)
        block = raster.read(wider)
        classes = np.where(block.mask, -1, np.searchsorted(legend.ids, block.data))
        if certainty:
            classes[certainty.read(wider).filled(0) < threshold] = -1
        return box, majority(classes, radius)[box.within(wider)]

    made = provenance()
    tags = replace(raster.tags, step=made.step, parameters=made.parameters, version=made.version)
    with create_class_map(as_path(output), raster.grid, legend, tags) as writer:
        for box, classes in on_threads(cleaned, strips(raster.grid)):
            writer.write(box, classes)
    return Cleaned()
