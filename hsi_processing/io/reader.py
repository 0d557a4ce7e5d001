"""Reads boxes of some bands of a raster, from any thread or worker, in the file's own layout."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio import DatasetReader
from rasterio.enums import Interleaving
from rasterio.env import set_gdal_config
from rasterio.errors import RasterioIOError
from rasterio.windows import Window

from ..core.block import Box
from ..core.errors import HsiError
from ..core.executor import slices
from ..core.runtime import memory_budget
from .dataset import can_open, unreadable
from .layout import TILE
from .strips import Strips, strips_of

# Straight into our arrays: GDAL's block cache would only copy each block once more.
DIRECT_READS = {"GTIFF_DIRECT_IO": True, "GDAL_ONE_BIG_READ": True}
CACHE_SHARE = 0.06  # of the memory budget, for GDAL's cache; small, as a pass reads a block once
# A VRT is read band by band, so the cache must hold all that lies under a box, or an interleaved
# source is decoded again for every band.
VRT_CACHE_SHARE = 0.4
MIN_CACHE_BYTES = 2**24  # room for a few of a file's blocks, however small the budget
# GDAL is quick on interleaved pixels only when it is asked for all of their bands. When more than
# this share of them is wanted, all are read, and the rest dropped.
READ_ALL_SHARE = 0.25
SORTED_BYTES = 2**21  # of interleaved rows, which are read at once to pick bands from


def window_of(box: Box) -> Window:
    return Window(box.column, box.row, box.width, box.height)


class Handles:
    """Open datasets of one raster, lent to one thread at a time. GDAL allows no more."""

    def __init__(self, name: str, direct: bool = False) -> None:
        self.name = name
        self.direct = direct  # whether reads bypass GDAL's block cache
        self._idle: list[DatasetReader] = []
        self._is_closed = False
        if (of_run := _of_run.get(None)) is not None:
            of_run.add(self)

    def close(self) -> None:
        """Any that are still lent are closed when they come back."""
        self._is_closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Open datasets cannot be pickled: a Dask worker opens its own."""
        return Handles, (self.name, self.direct)

    @contextmanager
    def borrow(self) -> Iterator[DatasetReader]:
        dataset = None
        with suppress(IndexError):
            dataset = self._idle.pop()
        options = DIRECT_READS if self.direct else {}
        try:
            with rasterio.Env(**options):
                dataset = dataset or rasterio.open(self.name, sharing=False)
                yield dataset
        except RasterioIOError as error:
            raise unreadable(self.name, error) from None
        finally:
            if dataset:
                self._idle.append(dataset)
            if self._is_closed:
                self.close()


_of_run: ContextVar[WeakSet[Handles]] = ContextVar("handles")


@contextmanager
def closing_rasters() -> Iterator[None]:
    """An error's traceback would keep them open, and Windows cannot replace an open file."""
    of_run: WeakSet[Handles] = WeakSet()
    token = _of_run.set(of_run)
    try:
        yield
    finally:
        _of_run.reset(token)
        for handles in of_run:
            handles.close()


class Reader:
    """Reads the stored values of the bands with these numbers (from 1), valid or not."""

    def __init__(self, dataset: DatasetReader, band_numbers: Sequence[int]) -> None:
        all_dtypes = dataset.dtypes
        dtypes = {all_dtypes[number - 1] for number in band_numbers}
        if any("complex" in name for name in dtypes):
            raise HsiError("The raster holds complex numbers: give one of reflectance or radiance.")
        is_vrt = dataset.driver == "VRT"
        self.handles = Handles(dataset.name, direct=_is_safe_to_read_directly(dataset))
        self.band_numbers = list(band_numbers)
        self.dtype = np.result_type(*dtypes)
        self.block_shape = _source_block_shape(dataset) if is_vrt else dataset.block_shapes[0]
        self.is_compressed = _is_compressed(dataset)
        # GDAL sorts what it decodes into bands, and is slow to put those together again.
        self.by_pixel = dataset.interleaving == Interleaving.pixel and not dataset.compression
        self._by_line = dataset.interleaving == Interleaving.line
        wants_many = len(band_numbers) > READ_ALL_SHARE * dataset.count
        is_plain = self.handles.direct and not self.is_compressed
        self._strips = (
            strips_of(dataset) if is_plain and (wants_many or not self._by_line) else None
        )
        self._width, self._band_total = dataset.width, dataset.count
        self._has_mixed_dtypes = len(dtypes) > 1
        self._numbers_to_read = self.band_numbers
        if self.by_pixel and wants_many:
            self._numbers_to_read = list(dataset.indexes)
        cache_share = VRT_CACHE_SHARE if is_vrt else CACHE_SHARE
        self._cache_bytes = max(int(cache_share * memory_budget()), MIN_CACHE_BYTES)

    @property
    def n_bands(self) -> int:
        return len(self.band_numbers)

    def allocate(self, height: int, width: int, n_bands: int) -> NDArray[Any]:
        """An empty height × width × n_bands array, with the file's own order in memory."""
        if self.by_pixel:
            return np.empty((height, width, n_bands), self.dtype)
        return np.empty((n_bands, height, width), self.dtype).transpose(1, 2, 0)

    def read(self, box: Box) -> NDArray[Any]:
        """The values in a box, as height × width × n_bands."""
        if self._strips and box.width == self._width:
            return self._read_rows(self._strips, box)
        numbers = self._numbers_to_read
        image = self.allocate(box.height, box.width, len(numbers))
        set_gdal_config("GDAL_CACHEMAX", self._cache_bytes)
        with self.handles.borrow() as dataset:
            if self._has_mixed_dtypes:  # as a VRT may; rasterio reads such bands only one by one
                for index, number in enumerate(numbers):
                    image[:, :, index] = dataset.read(number, window=window_of(box))
            else:
                dataset.read(numbers, window=window_of(box), out=image.transpose(2, 0, 1))
        if numbers == self.band_numbers:
            return image
        return image.take(np.subtract(self.band_numbers, 1), axis=2)

    def _read_rows(self, strips: Strips, box: Box) -> NDArray[Any]:
        image = self.allocate(*box.shape, self.n_bands)
        bands = [number - 1 for number in self.band_numbers]
        if not (self.by_pixel or self._by_line):
            strips.read(bands, box.row, into=image.transpose(2, 0, 1))
        elif self.by_pixel and bands == list(range(self._band_total)):
            strips.read([0], box.row, into=image[None])
        else:
            for rows in slices(box.height, max(SORTED_BYTES // strips.row_bytes, 1)):
                self._sort_rows(strips, box.row + rows.start, bands, image[rows])
        return image

    def _sort_rows(self, strips: Strips, row: int, bands: list[int], into: NDArray[Any]) -> None:
        """Reads some rows of all bands, and keeps `bands` of them."""
        shape = (self._width, self._band_total)
        lines = np.empty((len(into), *(shape if self.by_pixel else shape[::-1])), self.dtype)
        strips.read([0], row, into=lines[None])
        if self.by_pixel:
            lines.take(bands, axis=2, out=into, mode="clip")  # "raise" would copy once more
        else:
            wanted = lines if bands == list(range(self._band_total)) else lines[:, bands]
            into.transpose(2, 0, 1)[:] = wanted.swapaxes(0, 1)

    def band_by_band(self, block: Box) -> Iterator[NDArray[Any]]:
        """The values in one of the file's own blocks, which is decoded once however large."""
        set_gdal_config("GDAL_CACHEMAX", MIN_CACHE_BYTES)
        handles = Handles(self.handles.name)  # of its own, since one keeps the block it last read
        with closing(handles), handles.borrow() as dataset:
            for number in self.band_numbers:
                yield dataset.read(number, window=window_of(block), out_dtype=self.dtype)


def _source_block_shape(vrt: DatasetReader) -> tuple[int, int]:
    """The height and width in which a VRT's first source is best read."""
    candidates = vrt.files[1:3]  # after the VRT itself; one of them may be a side file
    name = next(filter(can_open, candidates), vrt.name)
    with rasterio.open(name) as source:
        height, width = source.block_shapes[0]
    if width >= vrt.width:
        return height, width
    return max(height, TILE), math.ceil(width / TILE) * TILE


def _is_gzipped_envi(dataset: DatasetReader) -> bool:
    return dataset.driver == "ENVI" and dataset.get_tag_item("file_compression", "ENVI") == "1"


def _is_compressed(dataset: DatasetReader) -> bool:
    """Whether reading may mean decoding. Formats that we do not know are taken to need it."""
    is_raw = dataset.driver in ("GTiff", "ENVI", "VRT") and not dataset.compression
    return _is_gzipped_envi(dataset) or not is_raw


def _is_safe_to_read_directly(dataset: DatasetReader) -> bool:
    """Direct reads do not notice that a GeoTIFF is cut short. GDAL's usual way does."""
    if dataset.driver == "ENVI":
        return True
    path = Path(dataset.name)
    if dataset.driver != "GTiff" or dataset.compression or not path.is_file():
        return False
    return path.stat().st_size >= max(_end_of_last_block(dataset), _raw_size(dataset))


def _end_of_last_block(geotiff: DatasetReader) -> int:
    block_height, block_width = geotiff.block_shapes[0]
    last = f"{(geotiff.width - 1) // block_width}_{(geotiff.height - 1) // block_height}"
    offset = geotiff.get_tag_item(f"BLOCK_OFFSET_{last}", "TIFF", bidx=geotiff.count)
    size = geotiff.get_tag_item(f"BLOCK_SIZE_{last}", "TIFF", bidx=geotiff.count)
    return int(offset or 0) + int(size or 0)


def _raw_size(dataset: DatasetReader) -> int:
    return dataset.count * dataset.height * dataset.width * np.dtype(dataset.dtypes[0]).itemsize
