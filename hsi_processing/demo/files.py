"""The made-up landscape as files that are like a sensor's and an analyst's."""

from pathlib import Path

import numpy as np
from rasterio.crs import CRS

from ..core.bands import Band
from ..core.executor import on_threads
from ..io.band_tags import write_bands
from ..io.grid import Grid
from ..io.layout import plan_boxes
from ..io.tags import Tags
from ..io.writer import create_raster
from .landscape import CLASSES, WAVELENGTHS, Landscape

EPSG = 32632
WEST, NORTH = 500_000.0, 5_400_000.0
PIXEL_SIZE = 10.0
FWHM = 15.0
SCALE = 1e-4  # reflectance, as most products store it
NODATA = -32768
WORKING_COPIES = 4  # of a strip, while it is made


def write_cube(path: Path, landscape: Landscape, tags: Tags) -> None:
    size = landscape.size
    coefficients = [PIXEL_SIZE, 0, WEST, 0, -PIXEL_SIZE, NORTH]
    grid = Grid(size, size, coefficients, CRS.from_epsg(EPSG).to_wkt(), gcps=[], rpcs=None)
    bands = [
        Band(number, f"{wavelength:.0f} nm", wavelength, FWHM)
        for number, wavelength in enumerate(WAVELENGTHS.tolist(), start=1)
    ]
    boxes = plan_boxes(grid.shape, (1, size), WORKING_COPIES * len(bands), halo=0)
    with create_raster(
        path, grid, len(bands), "int16", NODATA, tags, photometric="minisblack"
    ) as writer:
        write_bands(writer.dataset, bands)
        writer.dataset.scales = [SCALE] * len(bands)
        for box, image in zip(boxes, on_threads(landscape.reflectance, boxes), strict=True):
            writer.write(box, np.rint(image / SCALE).astype(np.int16))


def write_polygons(path: Path, landscape: Landscape) -> None:
    import geopandas

    polygons, classes = landscape.surveyed()
    to_map = [PIXEL_SIZE, 0, 0, -PIXEL_SIZE, WEST, NORTH]
    shapes = geopandas.GeoSeries(polygons, crs=EPSG).affine_transform(to_map)
    geopandas.GeoDataFrame({"class": np.take(CLASSES, classes)}, geometry=shapes).to_file(path)
