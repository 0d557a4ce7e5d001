"""Keeps a decoded cube between passes, so that it is decoded only once."""

import math
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..core.arrays import transposed
from ..core.block import Box
from ..core.runtime import current, memory_budget
from .reader import Reader

# Shares of the memory budget up to which a cube stays in memory. Reading an uncompressed file
# again is nearly as fast as keeping it.
PLAIN_SHARE = 0.1
COMPRESSED_SHARE = 0.3
HUGE_BLOCK_SHARE = 0.08  # of the budget, for all bands of one of a file's blocks
SCRATCH_SHARE = 0.25  # of the free space in the temporary folder, which other programs need too


def in_order_of_pixels(image: NDArray[Any]) -> NDArray[Any]:
    return transposed(image.reshape(-1, image.shape[2]).T).reshape(image.shape)


class MemoryStore:
    """The whole cube in one array. Images go in and out as height × width × n_bands."""

    def __init__(self, reader: Reader, shape: tuple[int, int]) -> None:
        self._whole = reader.allocate(*shape, reader.n_bands)
        self._box = Box(0, 0, *shape)

    def put(self, box: Box, image: NDArray[Any]) -> None:
        self._whole[box.within(self._box)] = image

    def get(self, box: Box) -> NDArray[Any]:
        return self._whole[box.within(self._box)]


class ScratchStore:
    """The cube by pixel in an unnamed file, which the system removes however the process ends."""

    def __init__(self, shape: tuple[int, int], n_bands: int, dtype: DTypeLike) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._width = shape[1]
        self._n_bands = n_bands
        self._dtype = dtype
        self._lock = threading.Lock()

    def put(self, box: Box, image: NDArray[Any]) -> None:
        self._transfer(box, in_order_of_pixels(image), self._file.write)

    def get(self, box: Box) -> NDArray[Any]:
        """What was never put is 0."""
        image = np.zeros((*box.shape, self._n_bands), self._dtype)
        self._transfer(box, image, self._file.readinto)
        return image

    def _transfer(self, box: Box, image: NDArray[Any], move: Callable[[Any], object]) -> None:
        """Calls `move` on each row of `image`, with the file positioned at that row."""
        with self._lock:
            for row, values in enumerate(image, start=box.row):
                self._file.seek((row * self._width + box.column) * values[0].nbytes)
                move(values.data)


class BandStore:
    """The cube by band in an unnamed file. It is filled at once, a band of a block at a time."""

    def __init__(self, reader: Reader, shape: tuple[int, int]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._shape = (reader.n_bands, *shape)
        self._dtype = reader.dtype
        self._lock = threading.Lock()
        for band, box, values in reader.bands_of_blocks(shape):
            for row, line in enumerate(values, start=box.row):
                self._seek(band, row, box.column)
                self._file.write(line.data)

    def _seek(self, band: int, row: int, column: int) -> None:
        _, height, width = self._shape
        self._file.seek(((band * height + row) * width + column) * self._dtype.itemsize)

    def get(self, box: Box) -> NDArray[Any]:
        n_bands, _, width = self._shape
        image = np.empty((n_bands, *box.shape), self._dtype)
        rows = np.empty((box.height, width), self._dtype)
        for band in range(n_bands):
            with self._lock:
                self._seek(band, box.row, column=0)
                self._file.readinto(rows.data)
            image[band] = rows[:, box.column : box.column + box.width]
        return image.transpose(1, 2, 0)


Store = MemoryStore | ScratchStore | BandStore


def unpacked_store(reader: Reader, shape: tuple[int, int]) -> BandStore | None:
    """For a file whose own blocks are so large that each would be decoded for many of ours."""
    block_values = math.prod(reader.block_shape) * reader.n_bands
    is_huge = block_values * reader.dtype.itemsize > HUGE_BLOCK_SHARE * memory_budget()
    if not (is_huge and reader.is_compressed) or current().scheduler:
        return None
    return BandStore(reader, shape) if fits_scratch(_size(reader, shape)) else None


def _size(reader: Reader, shape: tuple[int, int]) -> int:
    return math.prod(shape) * reader.n_bands * int(reader.dtype.itemsize)


def fits_scratch(n_bytes: int) -> bool:
    return n_bytes <= SCRATCH_SHARE * shutil.disk_usage(tempfile.gettempdir()).free


def open_store(reader: Reader, shape: tuple[int, int]) -> MemoryStore | ScratchStore | None:
    """An empty store for a cube, or None where its file is better read again in each pass."""
    if current().scheduler:  # Dask workers read for themselves
        return None
    n_bytes = _size(reader, shape)
    memory_share = COMPRESSED_SHARE if reader.is_compressed else PLAIN_SHARE
    if n_bytes <= memory_share * memory_budget():
        return MemoryStore(reader, shape)
    if reader.is_compressed and fits_scratch(n_bytes):
        return ScratchStore(shape, reader.n_bands, reader.dtype)
    return None
