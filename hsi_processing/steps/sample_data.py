"""hsi:sampledata"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from ..declaring import kinds
from ..declaring.common import SEED, START, OutputPath, Seed, UnusedScheduler
from ..declaring.types import PENDING
from ..demo.files import write_cube, write_polygons
from ..demo.landscape import Landscape
from ..io.in_memory import Raster
from ..io.tags import Tags
from ..pipeline.call import step
from ..pipeline.provenance import stamped


@dataclass(frozen=True)
class SampleData:
    output: Path | Raster = PENDING
    labels: Any = None  # a Path, or a GeoDataFrame


@step(title="Create sample data", group=START, tags="example, demo, synthetic, tutorial")
def sample_data(
    output: Annotated[
        OutputPath, kinds.RasterOutput("Sample cube", "Reflectance, as scaled integers.")
    ] = None,
    labels: Annotated[
        OutputPath, kinds.VectorOutput("Sample labels", "Polygons inside some of the parcels.")
    ] = None,
    *,
    size: Annotated[
        int,
        kinds.Number("Width and height in pixels", "The scene has 120 bands.", low=32, high=10_000),
    ] = 200,
    seed: Seed = SEED,
    scheduler: UnusedScheduler = None,
) -> SampleData:
    """Makes a synthetic scene of fields, woods and water, with labelled polygons, to try steps on.

    Its pixels are noisy mixtures of made-up spectra, with wavelengths and a CRS. The class field is
    “class”.

    Examples
    --------
    >>> sample = hsi.sample_data(size=50)
    >>> sample.output.shape, list(sample.labels.columns)
    ((50, 50, 120), ['class', 'geometry'])
    """
    landscape = Landscape(size, seed)
    if labels:
        write_polygons(Path(labels), landscape)
    if output:
        write_cube(Path(output), landscape, stamped(Tags()))
    return SampleData()
