"""Keeps a decoded cube between passes, so that it is decoded only once."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.block import Box
from ..core.runtime import current
from .layout import memory_budget
from .reader import Reader

# Shares of the memory budget up to which a cube stays in memory. Reading an uncompressed file
# again is nearly as fast as keeping it.
PLAIN_SHARE = 0.1
COMPRESSED_SHARE = 0.3
SCRATCH_SHARE = 0.25  # of the free space in the temporary folder, which other programs need too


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

    def __init__(self, reader: Reader, shape: tuple[int, int]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._reader = reader
        self._width = shape[1]
        self._lock = threading.Lock()

    def put(self, box: Box, image: NDArray[Any]) -> None:
        self._transfer(box, np.ascontiguousarray(image), self._file.write)

    def get(self, box: Box) -> NDArray[Any]:
        image = np.empty((*box.shape, self._reader.n_bands), self._reader.dtype)
        self._transfer(box, image, self._file.readinto)
        return image

    def _transfer(self, box: Box, image: NDArray[Any], move: Callable[[Any], object]) -> None:
        """Calls `move` on each row of `image`, with the file positioned at that row."""
        with self._lock:
            for row, values in enumerate(image, start=box.row):
                self._file.seek((row * self._width + box.column) * values[0].nbytes)
                move(values.data)


Store = MemoryStore | ScratchStore


def open_store(reader: Reader, shape: tuple[int, int]) -> Store | None:
    """An empty store for a cube, or None where its file is better read again in each pass."""
    if current().scheduler:  # Dask workers read for themselves
        return None
    n_bytes = shape[0] * shape[1] * reader.n_bands * reader.dtype.itemsize
    memory_share = COMPRESSED_SHARE if reader.is_compressed else PLAIN_SHARE
    if n_bytes <= memory_share * memory_budget():
        return MemoryStore(reader, shape)
    if not reader.is_compressed:
        return None
    free_bytes = shutil.disk_usage(tempfile.gettempdir()).free
    return ScratchStore(reader, shape) if n_bytes <= SCRATCH_SHARE * free_bytes else None
