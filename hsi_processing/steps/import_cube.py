"""hsi:importcube"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, cast

from ..core.runtime import log
from ..declaring import kinds
from ..declaring.common import START, OutputPath, UnusedScheduler
from ..declaring.types import PENDING, FilePath
from ..io.arrays import read_array
from ..io.header import bare_header
from ..io.in_memory import Raster, write_image
from ..io.tags import Tags
from ..pipeline.call import step
from ..pipeline.provenance import stamped


@dataclass(frozen=True)
class Imported:
    output: Path | Raster = PENDING


@step(title="Import a MATLAB or NumPy array", group=START, tags="mat, npy, convert, benchmark")
def import_cube(
    input: Annotated[
        FilePath,
        kinds.File(
            "Array file",
            "Rows × columns × bands, or rows × columns.",
            filter="Arrays (*.mat *.npy)",
        ),
    ],
    output: Annotated[
        OutputPath,
        kinds.RasterOutput("Imported raster", "A GeoTIFF with the array's own data type."),
    ] = None,
    *,
    variable: Annotated[
        str | None, kinds.Text("Variable", "Needed only where a .mat file holds several arrays.")
    ] = None,
    scheduler: UnusedScheduler = None,
) -> Imported:
    """Converts a .mat or .npy file to a GeoTIFF.

    Benchmark scenes such as Indian Pines, Salinas and Pavia, and their labels, are distributed like
    that.

    Examples
    --------
    >>> np.save("scene.npy", np.ones((30, 20, 100), np.int16))
    >>> hsi.import_cube("scene.npy", "scene.tif").output.name
    'scene.tif'
    """
    path = cast(Path, output)  # the only output, so there always is a draft
    array = read_array(Path(input), variable)
    height, width, n_bands = array.shape
    log.info("Importing %d × %d pixels of %d bands.", width, height, n_bands)
    write_image(path, array, replace(bare_header(array), tags=stamped(Tags())))
    return Imported()
