"""Writes GeoTIFFs block by block."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.errors import RasterioIOError

from ..core.bands import Band
from ..core.block import Box
from .band_tags import write_bands
from .grid import Grid
from .layout import TILE
from .reader import window_of
from .tags import Tags

STRIP_BYTES = 2**18


class Writer:
    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def write(self, box: Box, image: NDArray[Any]) -> None:
        """Height × width, or height × width × bands in any memory order."""
        self.dataset.write(np.atleast_3d(image).transpose(2, 0, 1), window=window_of(box))


@contextmanager
def create_raster(
    path: Path,
    grid: Grid,
    count: int,
    dtype: str,
    nodata: float | None,
    tags: Tags,
    **options: Any,
) -> Iterator[Writer]:
    profile = {"count": count, "dtype": dtype, "nodata": nodata, "bigtiff": "if_safer"}
    try:
        with rasterio.open(path, "w", "GTiff", **grid.profile(), **profile, **options) as dataset:
            dataset.update_tags(**tags.to_gdal())
            yield Writer(dataset)
    except RasterioIOError:
        _require_room(path)
        raise
    _require_room(path)


def _require_room(path: Path) -> None:
    """GDAL loses write errors when it closes a file. Writing on ourselves brings them out."""
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        for _ in range(2):  # the write that fills a disk is only cut short; the next one fails
            file.write(bytes(2**16))
    os.truncate(path, size)


@contextmanager
def create_cube(
    path: Path,
    grid: Grid,
    bands: Sequence[Band],
    tags: Tags,
    boxes: Sequence[Box],
    by_pixel: bool = False,
) -> Iterator[Writer]:
    """A float32 raster, laid out so that each of `boxes` is written once and as it is."""
    layout: dict[str, Any] = {"tiled": True, "blockxsize": TILE, "blockysize": TILE}
    if all(box.width == grid.width for box in boxes):
        most = max(STRIP_BYTES // (4 * grid.width * (len(bands) if by_pixel else 1)), 1)
        rows = max(box.height for box in boxes)
        layout = {"blockysize": max(n for n in range(1, min(most, rows) + 1) if rows % n == 0)}
    # The space between the tiles of a mosaic takes no room on disk.
    layout["sparse_ok"] = (
        sum(box.height * box.width for box in boxes) < grid.height * grid.width / 2
    )
    interleave = "pixel" if by_pixel else "band"
    with create_raster(
        path,
        grid,
        len(bands),
        "float32",
        np.nan,
        tags,
        interleave=interleave,
        photometric="minisblack",
        **layout,
    ) as writer:
        write_bands(writer.dataset, bands)
        yield writer
