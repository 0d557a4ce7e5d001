"""hsi:importcube"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.block import Box
from ..core.executor import on_threads
from ..core.runtime import log
from ..io.arrays import read_array
from ..io.grid import Grid
from ..io.layout import plan_boxes
from ..io.writer import create_raster
from ..pipeline.call import Input, Output, as_path, provenance, step


@dataclass(frozen=True)
class Imported:
    output: Path | None = None


@step("output")
def import_cube(input: Input, output: Output, *, variable: str | None = None) -> Imported:
    """Converts a .mat or .npy array of rows × columns (× bands) to a GeoTIFF with no CRS."""
    array = read_array(Path(input), variable)
    height, width, count = array.shape
    log.info("Importing %d × %d pixels of %d bands.", width, height, count)
    dtype = {"bool": "uint8", "float16": "float32"}.get(array.dtype.name, array.dtype.name)
    grid, whole = Grid(height, width, None, None, [], None), Box(0, 0, height, width)
    with create_raster(
        as_path(output), grid, count, dtype, None, provenance(), photometric="minisblack"
    ) as writer:
        boxes = plan_boxes(grid.shape, (1, width), count, 0)
        for box, image in on_threads(
            lambda box: (box, np.array(array[box.within(whole)], dtype, order="C")), boxes
        ):
            writer.write(box, image)
    return Imported()
