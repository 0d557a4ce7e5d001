"""Rasters of class ids: ours, or anyone's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices
from ..core.block import Box
from ..core.errors import HsiError, NotClasses
from ..core.executor import on_threads
from ..core.legend import Legend
from ..core.limits import MAX_CLASSES
from ..core.targets import Labels
from .class_table import read_class_table, write_class_table
from .grid import Grid
from .layout import plan_boxes
from .overlay import Overlay
from .tags import Tags, legend_tags
from .writer import Writer, create_raster

WORKING_COPIES = 8  # float32 values per pixel that work on a class raster takes
INT32 = np.iinfo(np.int32)
LISTABLE_TYPES = (np.uint8, np.uint16)  # a table of all their values is faster than sorting


def open_map(source: Any, grid: Grid | None = None) -> Overlay:
    return require_one_band(Overlay(source, grid))


def require_one_band(raster: Overlay) -> Overlay:
    if raster.n_bands > 1:
        raise HsiError(
            f"{raster.title} has {raster.n_bands} bands, so it is not a class map: give a map."
        )
    return raster


def open_confidence(source: Any, grid: Grid) -> Overlay | None:
    raster = None if source is None else Overlay(source, grid)
    if raster and raster.n_bands > 1:
        raise HsiError(
            f"CONFIDENCE has {raster.n_bands} bands: give the confidence, not the probabilities."
        )
    return raster


def strips(grid: Grid) -> list[Box]:
    return plan_boxes(grid.shape, (1, grid.width), WORKING_COPIES, halo=0)


def positions_in(strip: Box, positions: Indices) -> tuple[slice, Indices]:
    """Which of some ascending positions lie in a strip, and where, counted from its start."""
    start = strip.row * strip.width
    first, last = np.searchsorted(positions, [start, start + strip.height * strip.width])
    return slice(first, last), positions[first:last] - start


def class_values(values: NDArray[Any], owner: str, seen: set[int]) -> Indices:
    """Values as class ids, which are added to `seen`. Refuses what cannot be classes."""
    distinct = np.unique(values).astype(np.float64)
    is_id = (np.rint(distinct) == distinct) & (np.abs(distinct) < INT32.max)
    if not is_id.all():
        raise NotClasses(
            f"{owner} has values such as {distinct[~is_id][0]:g}, which are not class ids: give "
            "whole numbers or names, and declare any nodata value. hsi:regress maps a continuous "
            "quantity."
        )
    seen.update(distinct[: MAX_CLASSES + 1].astype(np.int64).tolist())
    if len(seen) > MAX_CLASSES:
        raise NotClasses(
            f"{owner} has over {MAX_CLASSES} different values, which is the limit on classes: "
            "give class ids. hsi:regress maps a continuous quantity."
        )
    return values.astype(np.int64)


def count_ids(
    block: np.ma.MaskedArray[Any, Any], owner: str, weights: NDArray[Any] | None = None
) -> tuple[Indices, NDArray[Any]]:
    """The class ids in a block, ascending, and the number or total weight of their pixels."""
    has_class = ~block.mask
    is_full = has_class.all()
    values = block.data.ravel() if is_full else block.data[has_class]
    weights = None if weights is None else weights[has_class]
    if values.dtype in LISTABLE_TYPES:
        totals = np.bincount(values, weights)
        return np.flatnonzero(totals), totals[totals > 0]
    ids, places = np.unique(class_values(values, owner, set()), return_inverse=True)
    return ids, np.bincount(places, weights)


def look_up(
    block: np.ma.MaskedArray[Any, Any], ids: Sequence[int], entries: NDArray[Any]
) -> NDArray[Any]:
    """For each pixel, the entry of its id. `ids` ascend, and a last entry is for nodata."""
    if block.dtype in LISTABLE_TYPES:
        every_value = np.arange(np.iinfo(block.dtype).max + 1)
        found = entries[np.searchsorted(ids, every_value)].take(block.data)
    else:
        found = entries[np.searchsorted(ids, block.data)]
    found[block.mask] = entries[-1]
    return found


def read_places(raster: Overlay, box: Box, legend: Legend) -> NDArray[np.int16]:
    """Each pixel's place in a legend that has all of the map's ids, in order. Nodata is −1."""
    places = np.append(np.arange(len(legend)), -1).astype(np.int16)
    return look_up(raster.read(box), legend.ids, places)


def count_classes(raster: Overlay) -> tuple[Legend, Indices]:
    """A map's classes, with any that it only names, and their pixels as strips × classes."""
    seen: set[int] = set()
    by_strip = []
    for ids, n_pixels in on_threads(
        lambda strip: count_ids(raster.read(strip), raster.title), strips(raster.grid)
    ):
        by_strip.append((class_values(ids, raster.title, seen), n_pixels))
    if not seen:
        raise HsiError(f"{raster.title} is nodata throughout: give a map with classes.")
    names, colours = read_class_table(raster.name)
    legend = Legend.of(sorted(seen | set(names) - {raster.nodata}), names, colours)
    counts = np.zeros((len(by_strip), len(legend)), np.int64)
    for index, (ids, n_pixels) in enumerate(by_strip):
        counts[index, np.searchsorted(legend.ids, ids)] = n_pixels
    return legend, counts


class ClassWriter(NamedTuple):
    writer: Writer
    values: NDArray[Any]  # each class's pixel value, and then nodata

    def write(self, box: Box, classes: NDArray[Any]) -> None:
        """Places in the legend, with −1 for no class."""
        self.writer.write(box, self.values[classes])


@contextmanager
def create_class_map(path: Path, grid: Grid, legend: Legend, tags: Tags) -> Iterator[ClassWriter]:
    dtype, nodata = _storage(legend.ids)
    with create_raster(path, grid, 1, dtype, nodata, tags, compress="deflate", zlevel=2) as writer:
        writer.dataset.set_band_description(1, "Class")
        writer.dataset.update_tags(1, **legend_tags(legend))
        if dtype != "int32":  # which can have no colour table
            writer.dataset.write_colormap(1, legend.colour_table() | {nodata: (0, 0, 0, 0)})
        yield ClassWriter(writer, np.array([*legend.ids, nodata], dtype))
    write_class_table(path, legend)


def _storage(ids: list[int]) -> tuple[str, int]:
    """The smallest data type that holds some class ids, and a nodata value beside them."""
    for dtype in ("uint8", "uint16"):
        top = np.iinfo(dtype).max
        if min(ids) >= 0 and max(ids) < top:
            return dtype, top if 0 in ids else 0
    return "int32", INT32.min


def write_labels(path: Path, grid: Grid, labels: Labels, tags: Tags) -> None:
    with create_class_map(path, grid, labels.legend, tags) as writer:
        for strip in strips(grid):
            here, offsets = positions_in(strip, labels.positions)
            classes = np.full(strip.shape, -1)
            classes.flat[offsets] = labels.classes[here]
            writer.write(strip, classes)
