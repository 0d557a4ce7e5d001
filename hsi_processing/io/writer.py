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
from ..core.scene import Scene
from .band_tags import write_bands
from .grid import Grid
from .header import Header
from .layout import TILE, covered_pixels
from .reader import window_of
from .tags import Tags, legend_tags

WIDER_TYPES = {"bool": "uint8", "float16": "float32"}  # for those that GeoTIFFs lack
STRIP_BYTES = 2**18  # at most, so that a reader of a few rows need not fetch many more
PROBE_BYTES = 2**16  # more than the slack in a file's last disk block
SPARSE_SHARE = 0.5  # of the pixels; a raster with data in fewer is mostly gaps between tiles


class Writer:
    """A raster that is open for writing."""

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def write(self, box: Box, image: NDArray[Any]) -> None:
        """Writes a box from height × width (× n_bands) values, in any memory order."""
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
    """Creates a GeoTIFF with `count` bands. `options` are GDAL's creation options."""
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
    """Raises OSError if the disk is full. GDAL loses write errors when it closes a file."""
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        for _ in range(2):  # the write that fills a disk is only cut short; the next one fails
            file.write(bytes(PROBE_BYTES))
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
    """Creates a float32 GeoTIFF, laid out so that each of `boxes` is written once and as it is."""
    header = Header(grid, bands, nodata=np.nan, tags=tags)
    with create_described(path, header, len(bands), "float32", boxes, by_pixel) as writer:
        yield writer


@contextmanager
def create_described(
    path: Path, header: Header, n_bands: int, dtype: str, boxes: Sequence[Box], by_pixel: bool
) -> Iterator[Writer]:
    """Likewise, of any type and with all that a header says."""
    grid = header.grid
    pixel_bytes = np.dtype(dtype).itemsize * (n_bands if by_pixel else 1)
    with create_raster(
        path,
        grid,
        count=n_bands,
        dtype=dtype,
        nodata=header.nodata,
        tags=header.tags,
        interleave="pixel" if by_pixel else "band",
        photometric="minisblack",
        sparse_ok=covered_pixels(boxes) < SPARSE_SHARE * grid.height * grid.width,
        **_block_options(grid, boxes, pixel_bytes),
    ) as writer:
        write_bands(writer.dataset, header.bands)
        if np.not_equal(header.scale, 1).any() or np.any(header.offset):
            writer.dataset.scales = np.broadcast_to(header.scale, n_bands).tolist()
            writer.dataset.offsets = np.broadcast_to(header.offset, n_bands).tolist()
        if header.legend:
            writer.dataset.update_tags(1, **legend_tags(header.legend))
        yield writer


def write_valid_mask(path: Path, grid: Grid, scene: Scene) -> None:
    with create_raster(path, grid, 1, "uint8", None, Tags(), compress="deflate") as writer:
        for box, valid in scene.map(lambda block: (block.box, block.valid)):
            writer.write(box, valid * np.uint8(255))


def _block_options(grid: Grid, boxes: Sequence[Box], pixel_bytes: int) -> dict[str, Any]:
    """GDAL's options for tiles or strips, such that no box ends in the middle of one."""
    if any(box.width != grid.width for box in boxes):
        return {"tiled": True, "blockxsize": TILE, "blockysize": TILE}
    row_bytes = grid.width * pixel_bytes
    max_rows = max(STRIP_BYTES // row_bytes, 1)
    box_height = max(box.height for box in boxes)
    divisors = [rows for rows in range(1, min(max_rows, box_height) + 1) if box_height % rows == 0]
    return {"blockysize": max(divisors)}
