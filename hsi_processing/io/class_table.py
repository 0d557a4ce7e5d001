"""Where a class raster keeps its class names and colours."""

from pathlib import Path
from typing import Any

import rasterio
import rasterio.shutil

from ..core.colours import hex_colour
from ..core.legend import Legend
from .dataset import open_raster
from .gdal_xml import Element, add_element, parse_xml, write_xml
from .tags import read_legend

MAX_CATEGORY_ID = 65_535  # GDAL lists category names and colours by pixel value, from 0

VALUE, NAME = "5", "2"  # GDAL's codes for what a column of an attribute table is for
ATTRIBUTES = (  # name, GDAL's code for its type, and for its use
    ("Value", "0", VALUE),
    ("Class", "2", NAME),
    *((name, "0", str(6 + at)) for at, name in enumerate(("Red", "Green", "Blue", "Alpha"))),
)


def read_class_table(source: Any) -> tuple[dict[int, str], dict[int, str]]:
    """Names and colours by pixel value: from our tag, else from GDAL's tables."""
    with open_raster(source) as dataset:
        if legend := read_legend(dataset.tags(1)):
            return dict(zip(legend.ids, legend.names, strict=True)), dict(
                zip(legend.ids, legend.colours, strict=True)
            )
        # rasterio does not offer category names or attribute tables, but a VRT lists them.
        with rasterio.MemoryFile(ext=".vrt") as memory:
            rasterio.shutil.copy(dataset, memory.name, driver="VRT")
            band = parse_xml(memory.read()).findall("VRTRasterBand")[0]
    categories = enumerate(band.iterfind("CategoryNames/Category"))
    names = _attribute_names(band) | {value: part.text for value, part in categories if part.text}
    entries = enumerate(band.iterfind("ColorTable/Entry"))
    colours = {
        value: hex_colour(int(part.attrib[c]) for c in ("c1", "c2", "c3"))
        for value, part in entries
    }
    return names, colours


def _attribute_names(band: Element) -> dict[int, str]:
    usages = [usage.text for usage in band.iterfind("GDALRasterAttributeTable/FieldDefn/Usage")]
    if not {NAME, VALUE} <= set(usages):
        return {}
    rows = [
        [cell.text or "" for cell in row] for row in band.iterfind("GDALRasterAttributeTable/Row")
    ]
    return {int(float(row[usages.index(VALUE)])): row[usages.index(NAME)] for row in rows}


def write_class_table(raster: Path, legend: Legend) -> None:
    """Category names and an attribute table, which a GeoTIFF can have only in GDAL's side file.

    QGIS makes a legend of just these classes from the table, whenever the map is opened.
    """
    root = Element("PAMDataset")
    band = add_element(root, "PAMRasterBand", band="1")
    if 0 <= min(legend.ids) <= max(legend.ids) <= MAX_CATEGORY_ID:
        categories = add_element(band, "CategoryNames")
        names = dict(zip(legend.ids, legend.names, strict=True))
        for value in range(max(legend.ids) + 1):
            add_element(categories, "Category", names.get(value, ""))
    table = add_element(band, "GDALRasterAttributeTable", tableType="thematic")
    for index, (name, kind, usage) in enumerate(ATTRIBUTES):
        definition = add_element(table, "FieldDefn", index=str(index))
        for tag, text in (("Name", name), ("Type", kind), ("Usage", usage)):
            add_element(definition, tag, text)
    for index, (value, colour) in enumerate(legend.colour_table().items()):
        row = add_element(table, "Row", index=str(index))
        for cell in (value, legend.names[index], *colour):
            add_element(row, "F", str(cell))
    write_xml(Path(f"{raster}.aux.xml"), root)
