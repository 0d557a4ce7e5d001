"""VRT mosaics of one sensor's cubes, so that one fit can draw on a whole campaign."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rasterio
import rasterio.shutil
from rasterio import DatasetReader
from rasterio.vrt import WarpedVRT

from ..core.bands import Band
from ..core.block import Box
from .gdal_xml import Element, add_element, parse_xml, write_xml
from .grid import ANY_CRS, Grid
from .header import Header
from .tags import Tags
from .vrt import add_source, described_vrt, make_relative, masked_vrt

OUTLINE_NODES = 9  # a side of the lattice that traces a tile, whose edges may bend in another CRS
OUTLINE_DECIMALS = 3  # of a pixel; rounding errors must not add a row or a column


class Tile(NamedTuple):
    name: str  # as GDAL opens it
    header: Header
    bands: Sequence[Band]  # its own, in the mosaic's order
    dtype: str
    stem: str  # of the side files that it may need
    mask: Path | None = None  # of its valid pixels


def tile_boxes(dataset: DatasetReader) -> list[Box]:
    """Where a raster can have data: under the sources of a VRT mosaic, else anywhere."""
    whole = [Box(0, 0, dataset.height, dataset.width)]
    if dataset.driver != "VRT" or dataset.nodata is None:
        return whole
    xml = dataset.tags(ns="xml:VRT").get("xml:VRT")
    if not xml:
        return whole
    rectangles = {
        tuple(float(rectangle.attrib[key]) for key in ("yOff", "xOff", "ySize", "xSize"))
        for rectangle in parse_xml(xml).iterfind("VRTRasterBand/*/DstRect")
    }
    boxes = [
        Box(int(top), int(left), math.ceil(top % 1 + height), math.ceil(left % 1 + width))
        for top, left, height, width in sorted(rectangles)
    ]
    return boxes or whole


def write_mosaic(
    path: Path, tiles: Sequence[Tile], bands: Sequence[Band], tags: Tags, folder: Path
) -> None:
    """Writes a VRT with the pixels of the first tile. It refers to the tiles from `folder`."""
    base = tiles[0].header.grid
    boxes = [_box_on(base, tile.header.grid) for tile in tiles]
    top = min(box.row for box in boxes)
    left = min(box.column for box in boxes)
    boxes = [box._replace(row=box.row - top, column=box.column - left) for box in boxes]
    height = max(box.row + box.height for box in boxes)
    width = max(box.column + box.width for box in boxes)
    grid = base.window(Box(top, left, height, width))
    vrt, targets = described_vrt(path, Header(grid, bands, tags=tags))
    for tile, box in zip(tiles, boxes, strict=True):
        _add_tile(targets, tile, box, grid.window(box))
    write_xml(path, vrt)
    for written in path.parent.glob("*.[vV][rR][tT]"):
        make_relative(written, folder)


def _box_on(base: Grid, grid: Grid) -> Box:
    """The pixels of the first tile's grid that cover a tile."""
    node_rows, node_columns = np.meshgrid(
        np.linspace(0, grid.height, OUTLINE_NODES), np.linspace(0, grid.width, OUTLINE_NODES)
    )
    on_base = grid.pixels_on(base, node_rows.ravel(), node_columns.ravel())
    rows, columns = np.round(on_base, OUTLINE_DECIMALS)
    top = math.floor(rows.min())
    left = math.floor(columns.min())
    return Box(top, left, math.ceil(rows.max()) - top, math.ceil(columns.max()) - left)


def _add_tile(targets: Sequence[Element], tile: Tile, box: Box, grid: Grid) -> None:
    """Makes a tile the source of a box of the mosaic, which has that grid.

    All its bands share one mask, so that no spectrum is put together from two tiles.
    """
    name: str | Path = tile.name
    numbers = [band.number for band in tile.bands]
    is_warped = not tile.header.grid.aligns_with(grid)
    if tile.mask or is_warped:
        name = Path(f"{tile.stem}.vrt")
        write_xml(name, masked_vrt(tile.header.grid, tile.name, numbers, tile.dtype, tile.mask))
        numbers = list(range(1, len(numbers) + 1))
    if is_warped:
        name = _write_warped(name, tile, grid)
    scale, offset = tile.header.scaling(tile.bands)
    for index, target in enumerate(targets):
        source = add_source(target, "ComplexSource", name, numbers[index], box)
        if tile.mask and not is_warped:
            add_element(source, "UseMaskBand", "true")
        else:
            add_element(source, "NODATA", "nan")
        if scale is not None:
            add_element(source, "ScaleRatio", repr(float(scale[index])))
            add_element(
                source, "ScaleOffset", repr(0.0 if offset is None else float(offset[index]))
            )


def _write_warped(name: str | Path, tile: Tile, grid: Grid) -> Path:
    path = Path(f"{tile.stem}.warped.vrt")
    place = {"transform": grid.transform, "width": grid.width, "height": grid.height}
    crs = {"src_crs": tile.header.grid.crs or ANY_CRS, "crs": grid.crs or ANY_CRS}
    with (
        rasterio.open(name) as source,
        WarpedVRT(source, nodata=np.nan, dtype="float32", **place, **crs) as warped,
    ):
        rasterio.shutil.copy(warped, path, driver="VRT")
    return path
