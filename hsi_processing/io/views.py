"""Our VRTs that show one raster, with each band scaled. They are read from that raster itself.

GDAL reads a VRT band by band, and many times slower than its source.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rasterio
from rasterio import DatasetReader

from ..core.arrays import Vector
from ..core.block import Box
from ..core.errors import HsiError
from .dataset import open_raster, title_of
from .gdal_xml import Element, add_element, parse_xml, write_xml
from .header import Header
from .tags import Tags
from .vrt import add_source, described_vrt, make_relative, masked_vrt, source_name

SOURCE_PARTS = {"SourceFilename", "SourceBand", "SourceProperties", "SrcRect", "DstRect"}
SCALING_PARTS = {"ScaleRatio", "ScaleOffset", "UseMaskBand"}


class View(NamedTuple):
    """Value = stored × scale + offset. Each array has an entry for every band of the VRT."""

    source: str  # as GDAL opens it
    numbers: Sequence[int]  # of the source's bands; 0 where the VRT has nodata throughout
    scale: Vector
    offset: Vector
    mask: str | None = None  # a raster that is 0 where the VRT has nodata

    def has_bands(self, numbers: Sequence[int]) -> bool:
        return all(self.numbers[number - 1] for number in numbers)


def write_view(path: Path, header: Header, view: View, folder: Path) -> None:
    """`folder` is where the VRT and its side files will be moved to."""
    vrt, targets = described_vrt(path, header)
    whole = Box(0, 0, *header.grid.shape)
    name: str | Path = view.source
    if view.mask:
        name = Path(f"{path}.1.vrt")
        with rasterio.open(view.source) as source:
            numbers, dtype = source.indexes, np.result_type(*source.dtypes).name
        write_xml(name, masked_vrt(header.grid, view.source, numbers, dtype, view.mask))
        make_relative(name, folder)
    for target, number, scale, offset in zip(targets, *view[1:4], strict=True):
        if number:
            source = add_source(target, "ComplexSource", name, number, whole)
            add_element(source, "ScaleRatio", repr(float(scale)))
            add_element(source, "ScaleOffset", repr(float(offset)))
            if view.mask:
                add_element(source, "UseMaskBand", "true")
    write_xml(path, vrt)
    make_relative(path, folder)


def view_of(dataset: DatasetReader) -> View | None:
    """None for any other raster, and for such a VRT once another tool has changed it."""
    path = Path(dataset.name)
    if dataset.driver != "VRT" or not (
        Tags.from_gdal(dataset.tags()).is_computed and path.is_file()
    ):
        return None
    if set(dataset.scales) != {1} or any(dataset.offsets) or not _is_float_with_nan(dataset):
        return None
    sources = _only_sources(path, dataset.shape)
    used = [source for source in sources or [] if source is not None]
    kinds = {(source_name(one, path), one.findtext("UseMaskBand")) for one in used}
    if not sources or len(kinds) != 1:
        return None
    ((name, is_masked),) = kinds

    def entries(tag: str, default: float) -> Vector:
        texts = [None if one is None else one.findtext(tag) for one in sources]
        return np.array([text or default for text in texts], float)

    numbers = entries("SourceBand", default=0).astype(int).tolist()
    view = View(name, numbers, entries("ScaleRatio", default=1), entries("ScaleOffset", default=0))
    found = _behind_mask(view, dataset.shape) if is_masked else view
    if found:
        _require_same_source(found, dataset)
    return found


def _require_same_source(view: View, vrt: DatasetReader) -> None:
    with open_raster(view.source) as source:
        if source.shape != vrt.shape or source.count < max(view.numbers):
            raise HsiError(
                f"{title_of(vrt.name)} refers to {Path(view.source).name}, which has since been "
                "replaced by a raster of another size: make the VRT again."
            )


def _is_float_with_nan(dataset: DatasetReader) -> bool:
    return set(dataset.dtypes) == {"float32"} and set(map(str, dataset.nodatavals)) == {"nan"}


def _only_sources(path: Path, shape: tuple[int, ...]) -> list[Element | None] | None:
    """Each band's source, if no band does more than scale the whole of one."""
    root = parse_xml(path.read_bytes())
    if root.get("subClass") or root.find("VRTRasterBand/MaskBand") is not None:
        return None
    sources: list[Element | None] = []
    for band in root.iterfind("VRTRasterBand"):
        own = [one for one in band if one.tag.endswith("Source")]
        if band.get("subClass") or len(own) > 1 or not all(_is_plain(one, shape) for one in own):
            return None
        sources.append(own[0] if own else None)
    return sources


def _is_plain(source: Element, shape: tuple[int, ...]) -> bool:
    rectangles = [
        [float(rectangle.attrib[key]) for key in ("yOff", "xOff", "ySize", "xSize")]
        for rectangle in (*source.iter("SrcRect"), *source.iter("DstRect"))
    ]
    is_known = {one.tag for one in source} <= SOURCE_PARTS | SCALING_PARTS
    return is_known and rectangles == [[0, 0, *shape]] * 2


def _behind_mask(view: View, shape: tuple[int, ...]) -> View | None:
    """From a view of the VRT that joins a raster to its mask."""
    path = Path(view.source)
    if not (path.name.endswith(".1.vrt") and path.is_file()):
        return None
    root = parse_xml(path.read_bytes())
    source, mask = root.find("VRTRasterBand/SimpleSource"), root.find("MaskBand/*/SimpleSource")
    if source is None or mask is None or not _is_plain(source, shape):
        return None
    return view._replace(source=source_name(source, path), mask=source_name(mask, path))
