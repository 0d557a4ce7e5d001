"""Keeps a decoded cube between passes, so that it is decoded only once."""

import shutil
import tempfile
import threading
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.block import Box
from ..core.runtime import current
from .reader import Reader

# Shares of the memory budget up to which a cube stays in memory. Reading an uncompressed file
# again is nearly as fast as keeping it.
KEEP_PLAIN, KEEP_COMPRESSED = 0.1, 0.3
SCRATCH_SHARE = 0.25  # of the free space in the temporary folder


class MemoryStore:
    def __init__(self, reader: Reader, shape: tuple[int, int]) -> None:
        self._whole, self._box = reader.allocate(*shape), Box(0, 0, *shape)

    def put(self, box: Box, image: NDArray[Any]) -> None:
        self._whole[box.within(self._box)] = image

    def get(self, box: Box) -> NDArray[Any]:
        return self._whole[box.within(self._box)]


class ScratchStore:
    """Pixel by pixel in an unnamed file, which the system removes however the process ends."""

    def __init__(self, reader: Reader, shape: tuple[int, int]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._reader, self._width, self._lock = reader, shape[1], threading.Lock()

    def put(self, box: Box, image: NDArray[Any]) -> None:
        self._transfer(box, np.ascontiguousarray(image), self._file.write)

    def get(self, box: Box) -> NDArray[Any]:
        image = np.empty((*box.shape, len(self._reader.numbers)), self._reader.dtype)
        self._transfer(box, image, self._file.readinto)
        return image

    def _transfer(self, box: Box, image: NDArray[Any], move: Any) -> None:
        with self._lock:
            for row, values in enumerate(image, box.row):
                self._file.seek((row * self._width + box.column) * values[0].nbytes)
                move(values.data)


def open_store(reader: Reader, shape: tuple[int, int]) -> MemoryStore | ScratchStore | None:
    size = shape[0] * shape[1] * len(reader.numbers) * reader.dtype.itemsize
    if current().scheduler:
        return None
    if (
        size
        <= (KEEP_COMPRESSED if reader.is_compressed else KEEP_PLAIN) * current().memory_mb * 2**20
    ):
        return MemoryStore(reader, shape)
    if (
        reader.is_compressed
        and size <= SCRATCH_SHARE * shutil.disk_usage(tempfile.gettempdir()).free
    ):
        return ScratchStore(reader, shape)
    return None
