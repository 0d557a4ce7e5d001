"""A VRT of our own maps. Build Virtual Raster drops their tags, but the maps still have them."""

from dataclasses import replace

from rasterio import DatasetReader

from .dataset import can_open, open_raster
from .gdal_xml import parse_xml
from .grid import Grid
from .tags import Tags, read_legend
from .training import records_in, with_records

CHANGES_VALUES = ("PixelFunctionType", "LUT", "ScaleRatio", "ScaleOffset", "Exponent")


def underlying_maps(dataset: DatasetReader) -> list[str]:
    """The maps that a one-band VRT shows as they are, if all are ours and agree on their ids."""
    text = dataset.tags(ns="xml:VRT").get("xml:VRT") if dataset.driver == "VRT" else None
    if not text or dataset.count > 1 or Tags.from_gdal(dataset.tags()).step:
        return []
    if any(element.tag in CHANGES_VALUES for element in parse_xml(text).iter()):
        return []
    names = [name for name in dataset.files[1:] if not name.endswith(".ovr") and can_open(name)]
    classes: set[tuple[int, str]] = set()
    for name in names:
        with open_raster(name) as source:
            legend = read_legend(source.tags(1))
        if not legend:
            return []
        classes.update(zip(legend.ids, legend.names, strict=True))
    return names if len(dict(classes)) == len(classes) else []


def tags_of_map(dataset: DatasetReader) -> Tags:
    """A class raster's own tags or, for such a VRT, what all of its maps have in common."""
    parts = []
    for name in underlying_maps(dataset):
        with open_raster(name) as source:
            parts.append(Tags.from_gdal(source.tags()))
    if not parts:
        return Tags.from_gdal(dataset.tags())
    tags = Tags(
        is_clusters=all(part.is_clusters for part in parts),
        has_text_classes=any(part.has_text_classes for part in parts),
    )
    if not all(part.training for part in parts):
        return tags
    distinct = {part.training: part for part in parts}.values()
    records = [record for part in distinct for record in records_in(part)]
    return with_records(replace(tags, scene=parts[0].scene), records, Grid.of(dataset))
