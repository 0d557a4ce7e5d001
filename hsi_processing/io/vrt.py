"""The parts of the VRTs that we write."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import rasterio
from rasterio.dtypes import dtype_rev, typename_fwd

from ..core.block import Box
from .band_tags import write_bands
from .gdal_xml import Element, add_element, parse_xml, write_xml
from .grid import Grid
from .header import Header

MAX_LEVELS_UP = 2  # from a VRT, to a folder that may be its project's


def described_vrt(path: Path, header: Header) -> tuple[Element, list[Element]]:
    """One of float32 with no sources yet, and its bands. GDAL drafts it at `path`."""
    profile = {"count": len(header.bands), "dtype": "float32", "nodata": np.nan}
    with rasterio.open(path, "w", "VRT", **header.grid.profile(), **profile) as dataset:
        write_bands(dataset, header.bands)
        dataset.update_tags(**header.tags.to_gdal())
    vrt = parse_xml(path.read_bytes())
    for element in [] if header.grid.transform else vrt.findall("SRS"):
        vrt.remove(element)  # control points have their own
    return vrt, vrt.findall("VRTRasterBand")


def masked_vrt(
    grid: Grid, name: str, numbers: Sequence[int], dtype: str, mask: str | Path | None
) -> Element:
    """Some bands of a raster, with its true place, and another raster as their mask."""
    vrt = Element("VRTDataset", rasterXSize=str(grid.width), rasterYSize=str(grid.height))
    if grid.transform:
        add_element(vrt, "SRS", grid.wkt or "")
        add_element(vrt, "GeoTransform", ", ".join(map(repr, grid.transform.to_gdal())))
    whole = Box(0, 0, *grid.shape)
    for number in numbers:
        target = add_element(vrt, "VRTRasterBand", dataType=typename_fwd[dtype_rev[dtype]])
        add_source(target, "SimpleSource", name, number, whole)
    if mask:
        target = add_element(add_element(vrt, "MaskBand"), "VRTRasterBand", dataType="Byte")
        add_source(target, "SimpleSource", mask, 1, whole)
    return vrt


def add_source(band: Element, kind: str, name: str | Path, number: int, box: Box) -> Element:
    source = add_element(band, kind)
    size = {"xSize": str(box.width), "ySize": str(box.height)}
    add_element(source, "SourceFilename", str(name), relativeToVRT="0")
    add_element(source, "SourceBand", str(number))
    add_element(source, "SrcRect", xOff="0", yOff="0", **size)
    add_element(source, "DstRect", xOff=str(box.column), yOff=str(box.row), **size)
    return source


def source_name(source: Element, vrt: Path) -> str:
    """As GDAL opens it."""
    (element,) = source.iterfind("SourceFilename")
    text = element.text or ""
    if element.get("relativeToVRT") != "1":
        return text
    return text.replace(_file_in(text), str(vrt.resolve().parent / _file_in(text)))


def is_plain_file(name: str) -> bool:
    file = Path(_file_in(name))
    return file.is_absolute() and file.is_file()


def _file_in(name: str) -> str:
    return name.split('"')[1] if name.count('"') == 2 else name  # as in NETCDF:"a.nc":b


def make_relative(vrt: Path, folder: Path) -> None:
    """To its final folder, so that a project can be moved. Far files keep their whole paths."""
    root = parse_xml(vrt.read_bytes())

    @cache
    def relative(name: str) -> str | None:
        file = Path(name)
        if not is_plain_file(name):
            return None
        if file.parent == vrt.parent:
            return file.name
        with suppress(ValueError):  # it is on another drive
            way = Path(os.path.relpath(file.resolve(), folder.resolve()))
            return way.as_posix() if way.parts.count("..") <= MAX_LEVELS_UP else None
        return None

    for element in [*root.iter("SourceFilename"), *root.iter("SourceDataset")]:
        text = element.text or ""
        name = _file_in(text)
        if way := relative(name):
            element.text = text.replace(name, way)
            element.set("relativeToVRT", "1")
    write_xml(vrt, root)
