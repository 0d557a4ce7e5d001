"""hsi:sampledata"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.crs import CRS

from .. import options
from ..core.bands import Band
from ..core.errors import HsiError
from ..core.executor import on_threads
from ..demo.landscape import CLASSES, WAVELENGTHS, Landscape
from ..io.band_tags import write_bands
from ..io.grid import Grid
from ..io.layout import plan_boxes
from ..io.writer import create_raster
from ..pipeline.call import Output, as_path, provenance, step

PIXEL, WEST, NORTH, EPSG = 10.0, 500_000.0, 5_400_000.0, 32632
SCALE = 1e-4


@dataclass(frozen=True)
class SampleData:
    output: Path | None = None
    labels: Path | None = None


@step("output", "labels")
def sample_data(
    output: Output,
    labels: Output = None,
    *,
    size: int = options.SAMPLE_SCENE_SIZE,
    seed: int = options.SEED,
) -> SampleData:
    """A synthetic cube, and polygons whose field `class` labels some of its parcels."""
    landscape = Landscape(size, seed)
    grid = Grid(
        size, size, [PIXEL, 0, WEST, 0, -PIXEL, NORTH], CRS.from_epsg(EPSG).to_wkt(), [], None
    )
    if labels:
        _write_labels(as_path(labels), landscape)
    bands = [
        Band(number, f"{nm:.0f} nm", nm, 15.0) for number, nm in enumerate(WAVELENGTHS.tolist(), 1)
    ]
    with create_raster(
        as_path(output), grid, len(bands), "int16", -32768, provenance(), photometric="minisblack"
    ) as writer:
        write_bands(writer.dataset, bands)
        writer.dataset.scales = [SCALE] * len(bands)
        boxes = plan_boxes(grid.shape, (1, size), 4 * len(bands), 0)
        for box, image in on_threads(lambda box: (box, landscape.reflectance(box)), boxes):
            writer.write(box, np.rint(image / SCALE).astype(np.int16))
    return SampleData()


def _write_labels(path: Path, landscape: Landscape) -> None:
    import geopandas

    if path.suffix.lower() not in (".gpkg", ".shp", ".geojson", ".fgb"):
        raise HsiError(
            f"LABELS cannot be {path.name}: its name must end in .gpkg, .shp, .geojson or .fgb."
        )
    polygons, classes = landscape.surveyed()
    shapes = geopandas.GeoSeries(polygons, crs=EPSG).affine_transform(
        [PIXEL, 0, 0, -PIXEL, WEST, NORTH]
    )
    geopandas.GeoDataFrame({"class": np.take(CLASSES, classes)}, geometry=shapes).to_file(path)
