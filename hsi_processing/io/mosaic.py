"""VRT mosaics of one sensor's cubes, so that one fit can draw on a whole campaign."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
import rasterio.warp
from affine import Affine
from rasterio.vrt import WarpedVRT

from ..errors import HsiError
from ..methods.bands import Band, find_bands
from ..methods.block import Box
from .band_tags import read_bands, read_scaling, write_bands
from .gdal_xml import Element, add_element, parse_xml, write_xml


def tile_boxes(dataset: Any) -> list[Box]:
    """Where a raster can have data: under the sources of a VRT mosaic, else anywhere."""
    whole = [Box(0, 0, dataset.height, dataset.width)]
    text = dataset.tags(ns="xml:VRT").get("xml:VRT") if dataset.driver == "VRT" else None
    if not text:
        return whole
    sources = [part for part in parse_xml(text).iter() if part.tag.endswith("Source")]
    places = [source.find("DstRect") for source in sources]
    if not places or any(place is None for place in places):
        return whole
    keys = "yOff", "xOff", "ySize", "xSize"
    spans = {
        tuple(float(place.attrib[key]) for key in keys) for place in places if place is not None
    }
    return [Box(int(y), int(x), math.ceil(h) + 1, math.ceil(w) + 1) for y, x, h, w in sorted(spans)]


def write_mosaic(path: Path, tiles: Sequence[Any], fills: Sequence[float | None]) -> list[Band]:
    """A VRT on the first tile's grid, with its bands. `fills` is each tile's undeclared nodata."""
    first, bands = tiles[0], read_bands(tiles[0])
    for tile in tiles:
        if tile.transform.is_identity or bool(tile.crs) != bool(first.crs):
            raise HsiError(
                f"{Path(tile.name).name} is not georeferenced, so it has no place in a mosaic."
            )
    boxes = [_box_on(first, tile) for tile in tiles]
    top, left = min(box.row for box in boxes), min(box.column for box in boxes)
    root = Element(
        "VRTDataset",
        rasterXSize=str(max(box.column + box.width for box in boxes) - left),
        rasterYSize=str(max(box.row + box.height for box in boxes) - top),
    )
    add_element(root, "SRS", first.crs.to_wkt() if first.crs else "")
    origin = first.transform * Affine.translation(left, top)
    add_element(root, "GeoTransform", ", ".join(map(repr, origin.to_gdal())))
    targets = [
        add_element(root, "VRTRasterBand", dataType="Float32", blockXSize="128", blockYSize="128")
        for _ in bands
    ]
    for target in targets:
        add_element(target, "NoDataValue", "nan")
    bad = np.zeros(len(bands), bool)
    for index, (tile, box, fill) in enumerate(zip(tiles, boxes, fills, strict=True)):
        try:
            matches = find_bands(bands, len(bands), read_bands(tile))
        except HsiError:
            raise HsiError(
                f"{Path(tile.name).name} has other bands than {Path(first.name).name}: "
                "give cubes of one sensor."
            ) from None
        bad |= [match.bad for match in matches]
        _add_sources(
            targets, tile, matches, first, box, (top, left), fill, Path(f"{path}.{index + 1}.vrt")
        )
    write_xml(path, root)
    bands = [
        Band(**vars(band) | {"bad": bool(flag)}) for band, flag in zip(bands, bad, strict=True)
    ]
    with rasterio.open(path, "r+") as mosaic:
        write_bands(mosaic, bands)
    return bands


def _box_on(first: Any, tile: Any) -> Box:
    """The pixels of the first tile's grid that cover another tile."""
    steps = np.linspace(0, 1, 9)
    x, y = tile.transform * np.reshape(
        np.meshgrid(steps * tile.width, steps * tile.height), (2, -1)
    )
    if tile.crs != first.crs:
        x, y = np.array(rasterio.warp.transform(tile.crs, first.crs, x, y))
    columns, rows = np.round(~first.transform * (x, y), 3)
    top, left = math.floor(rows.min()), math.floor(columns.min())
    return Box(top, left, math.ceil(rows.max()) - top, math.ceil(columns.max()) - left)


def _add_sources(
    targets: list[Element],
    tile: Any,
    bands: list[Band],
    first: Any,
    box: Box,
    corner: tuple[int, int],
    fill: float | None,
    warped_path: Path,
) -> None:
    """A tile that is not on the mosaic's grid gets there through a VRT at `warped_path`."""
    name, nodata = tile.name, tile.nodata if fill is None else fill
    placed = first.transform * Affine.translation(box.column, box.row)
    aligned = (~placed * tile.transform).almost_equals(Affine.identity(), 1e-4)
    if tile.crs != first.crs or not aligned:
        grid = {"crs": first.crs, "transform": placed, "width": box.width, "height": box.height}
        with WarpedVRT(tile, src_nodata=nodata, nodata=np.nan, dtype="float32", **grid) as warped:
            rasterio.shutil.copy(warped, warped_path, driver="VRT")
        name, nodata = warped_path.name, None
    scale, offset = read_scaling(tile, bands)
    size = {"xSize": str(box.width), "ySize": str(box.height)}
    for index, (target, band) in enumerate(zip(targets, bands, strict=True)):
        source = add_element(target, "ComplexSource")
        add_element(
            source, "SourceFilename", name, relativeToVRT=str(int(name == warped_path.name))
        )
        add_element(source, "SourceBand", str(band.number))
        add_element(source, "SrcRect", xOff="0", yOff="0", **size)
        add_element(
            source,
            "DstRect",
            xOff=str(box.column - corner[1]),
            yOff=str(box.row - corner[0]),
            **size,
        )
        add_element(source, "NODATA", "nan" if nodata is None else repr(nodata))
        if scale is not None:
            add_element(source, "ScaleRatio", repr(float(scale[index])))
            add_element(
                source, "ScaleOffset", repr(0.0 if offset is None else float(offset[index]))
            )
