"""VRT mosaics of one sensor's cubes, so that one fit can draw on a whole campaign."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from affine import Affine
from rasterio.vrt import WarpedVRT

from ..core.bands import Band, find_bands
from ..core.block import Box
from ..core.errors import HsiError
from ..core.runtime import progress
from .band_tags import read_bands, read_scaling, write_bands
from .dataset import open_raster
from .gdal_xml import Element, add_element, parse_xml, write_xml
from .grid import Grid
from .validity import _nodata_of


def tile_boxes(dataset: Any) -> list[Box]:
    """Where a raster can have data: under the sources of a VRT mosaic, else anywhere."""
    has_gaps = dataset.driver == "VRT" and dataset.nodata is not None
    text = dataset.tags(ns="xml:VRT").get("xml:VRT") if has_gaps else None
    places = parse_xml(text).iterfind("VRTRasterBand/*/DstRect") if text else []
    spans = {
        tuple(float(place.attrib[key]) for key in ("yOff", "xOff", "ySize", "xSize"))
        for place in places
    }
    boxes = [
        Box(int(y), int(x), math.ceil(y % 1 + h), math.ceil(x % 1 + w))
        for y, x, h, w in sorted(spans)
    ]
    return boxes or [Box(0, 0, dataset.height, dataset.width)]


def write_mosaic(path: Path, sources: Sequence[Any]) -> list[Band]:
    with open_raster(sources[0]) as first:
        base, bands = Grid.of(first), read_bands(first)
    boxes = [_box_on(base, source) for source in sources]
    top, left = min(box.row for box in boxes), min(box.column for box in boxes)
    boxes = [box._replace(row=box.row - top, column=box.column - left) for box in boxes]
    transform = base.transform * Affine.translation(left, top)
    root = Element(
        "VRTDataset",
        rasterXSize=str(max(box.column + box.width for box in boxes)),
        rasterYSize=str(max(box.row + box.height for box in boxes)),
    )
    add_element(root, "SRS", base.wkt or "")
    add_element(root, "GeoTransform", ", ".join(map(repr, transform.to_gdal())))
    targets = [add_element(root, "VRTRasterBand", dataType="Float32") for _ in bands]
    for target in targets:
        add_element(target, "NoDataValue", "nan")
    for number, (source, box) in enumerate(zip(sources, boxes, strict=True), 1):
        with open_raster(source) as tile:
            matches = _matching_bands(bands, tile)
            bands = [
                replace(band, bad=band.bad or match.bad)
                for band, match in zip(bands, matches, strict=True)
            ]
            placed = transform * Affine.translation(box.column, box.row)
            _add_sources(
                targets, tile, matches, box, base.crs, placed, Path(f"{path}.{number}.vrt")
            )
        progress(number / len(sources))
    write_xml(path, root)
    with rasterio.open(path, "r+") as mosaic:
        write_bands(mosaic, bands)
    return bands


def _box_on(base: Grid, source: Any) -> Box:
    """The pixels of the first tile's grid that cover a tile."""
    with open_raster(source) as tile:
        grid, title = Grid.of(tile), Path(tile.name).name
    if not grid.transform or bool(grid.crs) != bool(base.crs):
        raise HsiError(
            f"{title} is not on a map grid, so it has no place in a mosaic: georeference and warp "
            "it."
        )
    lattice = np.meshgrid(*(np.linspace(0, size, 9) for size in grid.shape))
    rows, columns = np.round(grid.pixels_on(base, lattice[0].ravel(), lattice[1].ravel()), 3)
    top, left = math.floor(rows.min()), math.floor(columns.min())
    return Box(top, left, math.ceil(rows.max()) - top, math.ceil(columns.max()) - left)


def _matching_bands(bands: list[Band], tile: Any) -> list[Band]:
    try:
        return find_bands(bands, len(bands), read_bands(tile))
    except HsiError:
        raise HsiError(
            f"{Path(tile.name).name} lacks bands that the first cube has: give cubes of one sensor."
        ) from None


def _add_sources(
    targets: list[Element],
    tile: Any,
    bands: list[Band],
    box: Box,
    crs: Any,
    placed: Affine,
    warped_path: Path,
) -> None:
    """A tile that is not on the mosaic's grid gets there through a VRT at `warped_path`."""
    name, nodata = tile.name, _nodata_of(tile)
    is_warped = tile.crs != crs or not (~placed * tile.transform).almost_equals(
        Affine.identity(), 1e-4
    )
    if is_warped:
        grid = {"crs": crs, "transform": placed, "width": box.width, "height": box.height}
        with WarpedVRT(tile, src_nodata=nodata, nodata=np.nan, dtype="float32", **grid) as warped:
            rasterio.shutil.copy(warped, warped_path, driver="VRT")
        name, nodata = warped_path.name, None
    scale, offset = read_scaling(tile, bands)
    size = {"xSize": str(box.width), "ySize": str(box.height)}
    for index, (target, band) in enumerate(zip(targets, bands, strict=True)):
        source = add_element(target, "ComplexSource")
        add_element(source, "SourceFilename", name, relativeToVRT=str(int(is_warped)))
        add_element(source, "SourceBand", str(band.number))
        add_element(source, "SrcRect", xOff="0", yOff="0", **size)
        add_element(source, "DstRect", xOff=str(box.column), yOff=str(box.row), **size)
        add_element(source, "NODATA", "nan" if nodata is None else repr(nodata))
        if scale is not None:
            add_element(source, "ScaleRatio", repr(float(scale[index])))
            add_element(
                source, "ScaleOffset", repr(0.0 if offset is None else float(offset[index]))
            )
