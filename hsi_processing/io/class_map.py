"""Rasters of class ids: ours, or anyone's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices
from ..core.block import Box
from ..core.errors import HsiError
from ..core.legend import Legend
from ..core.limits import MAX_CLASSES
from ..reports.thumbnail import Thumbnail
from .class_table import write_class_table
from .grid import Grid
from .layout import plan_boxes
from .overlay import Overlay
from .tags import Tags, legend_tags
from .writer import Writer, create_raster


def read_boxes(raster: Overlay) -> Iterator[tuple[Box, np.ma.MaskedArray[Any, Any]]]:
    """The whole grid, in strips from the top."""
    for box in strips(raster.grid):
        yield box, raster.read(box)


def strips(grid: Grid) -> list[Box]:
    return plan_boxes(grid.shape, (1, grid.width), width=8, halo=0)


def class_values(values: NDArray[Any], owner: str, seen: set[int]) -> Indices:
    """Values as class ids, which are added to `seen`. Refuses what cannot be classes."""
    distinct = np.unique(values)
    if (
        odd := distinct[
            (np.rint(distinct) != distinct)
            | (np.abs(np.asarray(distinct, np.float64)) >= 2**31 - 1)
        ]
    ).size:
        raise HsiError(
            f"{owner} has values such as {odd[0]:g}, which are not class ids: give whole numbers "
            "or names, not a continuous quantity, and declare any nodata value."
        )
    seen.update(distinct[: MAX_CLASSES + 1].astype(np.int64).tolist())
    if len(seen) > MAX_CLASSES:
        raise HsiError(
            f"{owner} has over {MAX_CLASSES} different values, which is the limit on classes: "
            "give class ids, not a continuous quantity."
        )
    return values.astype(np.int64)


class ClassWriter:
    def __init__(self, writer: Writer | None, values: NDArray[Any], shape: tuple[int, int]) -> None:
        self._writer, self._values, self.picture = writer, values, Thumbnail(shape)
        self.counts = np.zeros(len(values) - 1, np.int64)

    def write(self, box: Box, classes: NDArray[Any]) -> None:
        """Places in the legend, with −1 for no class."""
        if self._writer:
            self._writer.write(box, self._values[classes])
        self.picture.add(box, classes)
        self.counts += np.bincount(classes.ravel() + 1, minlength=len(self._values))[1:]


@contextmanager
def create_class_map(
    path: Path | None, grid: Grid, legend: Legend, tags: Tags
) -> Iterator[ClassWriter]:
    """With no path, only the writer's picture and counts are made."""
    dtype, nodata = _storage(legend.ids)
    values = np.array([*legend.ids, nodata], dtype)
    if not path:
        yield ClassWriter(None, values, grid.shape)
        return
    with create_raster(path, grid, 1, dtype, nodata, tags, compress="deflate", zlevel=2) as writer:
        writer.dataset.set_band_description(1, "Class")
        writer.dataset.update_tags(1, **legend_tags(legend))
        if dtype != "int32":
            writer.dataset.write_colormap(1, legend.colour_table() | {nodata: (0, 0, 0, 0)})
        yield ClassWriter(writer, values, grid.shape)
    write_class_table(path, legend)


def _storage(ids: list[int]) -> tuple[str, int]:
    for dtype in ("uint8", "uint16"):
        top = np.iinfo(dtype).max
        if min(ids) >= 0 and max(ids) < top:
            return dtype, top if 0 in ids else 0
    return "int32", -(2**31)


def write_labels(
    path: Path,
    grid: Grid,
    positions: Indices,
    classes: Indices,
    legend: Legend,
    tags: Tags,
) -> None:
    with create_class_map(path, grid, legend, tags) as writer:
        for box in strips(grid):
            start = box.row * box.width
            here = slice(*np.searchsorted(positions, [start, start + box.height * box.width]))
            block = np.full(box.shape, -1)
            block.flat[positions[here] - start] = classes[here]
            writer.write(box, block)
