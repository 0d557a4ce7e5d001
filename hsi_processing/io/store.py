"""Keeps a decoded cube between passes, so that it is decoded only once."""

import copy
import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.block import Box
from ..core.executor import on_threads
from ..core.runtime import current, memory_budget, settings
from ..core.scratch import ScratchFile, fits_scratch
from .layout import Boxes, cut_into
from .reader import Reader

# Shares of the memory budget up to which a cube stays in memory. Reading an uncompressed file
# again is nearly as fast as keeping it.
PLAIN_SHARE = 0.1
COMPRESSED_SHARE = 0.3
HUGE_BLOCK_SHARE = 0.08  # of the budget, for all bands of one of a file's blocks
PIECE_WIDTH = 256  # pixels; a square is then read without the whole rows that it lies in
SMALL_PIECE_BYTES = 2**23  # reading all of it takes no longer than a call for each band
DECODING_COPIES = 2.5  # of such a block that a thread holds: as stored, decoded, and in part cached


class MemoryStore:
    """The whole cube in one array. Images go in and out as height × width × n_bands."""

    def __init__(self, reader: Reader, shape: tuple[int, int]) -> None:
        self._reader = reader
        self._whole = reader.allocate(*shape, reader.n_bands)
        self._box = Box(0, 0, *shape)

    def narrowed(self, reader: Reader) -> "MemoryStore | None":
        """For a reader of fewer bands, if it has them all, so that none is decoded again."""
        bands = _bands_among(reader, self._reader)
        if bands is None:
            return None
        narrow = MemoryStore(reader, self._box.shape)
        for row, into in zip(self._whole, narrow._whole, strict=True):  # spares a third copy
            into[:] = row[:, bands]
        return narrow

    def put(self, box: Box, image: NDArray[Any]) -> None:
        self._whole[box.within(self._box)] = image

    def get(self, box: Box) -> NDArray[Any]:
        return self._whole[box.within(self._box)]


class ScratchStore:
    """The cube in a scratch file: piece after piece, and each of those band after band."""

    def __init__(self, reader: Reader) -> None:
        self._file = ScratchFile()
        self._reader = reader
        self._first_bytes: dict[Box, int] = {}
        self._served: list[int] | slice = slice(None)  # of the bands

    def narrowed(self, reader: Reader) -> "ScratchStore | None":
        """As `MemoryStore.narrowed`. The two share their file."""
        bands = _bands_among(reader, self._reader)
        if bands is None:
            return None
        narrow = copy.copy(self)
        narrow._served = bands
        return narrow

    def put(self, box: Box, image: NDArray[Any]) -> None:
        for inner in cut_into(box.shape, (box.height, PIECE_WIDTH)):
            piece = inner._replace(row=box.row, column=box.column + inner.column)
            planes = image[piece.within(box)].transpose(2, 0, 1)
            self._file.write(self._place_for(piece), np.ascontiguousarray(planes))

    def put_bands(self, box: Box, planes: Iterable[NDArray[Any]]) -> None:
        """As one piece, without holding more than a band."""
        first_byte = self._place_for(box)
        for band, plane in enumerate(planes):
            self._file.write(first_byte + band * plane.nbytes, plane)

    def _place_for(self, box: Box) -> int:
        self._first_bytes[box] = self._file.reserve(_size(self._reader, box.shape))
        return self._first_bytes[box]

    @cached_property
    def _boxes(self) -> Boxes:
        """All are put before any is asked for."""
        return Boxes(self._first_bytes)

    def get(self, box: Box) -> NDArray[Any]:
        return self._planes(box)[self._served].transpose(1, 2, 0)

    def _planes(self, box: Box) -> NDArray[Any]:
        planes = np.empty((self._reader.n_bands, *box.shape), self._reader.dtype)
        if box in self._first_bytes:
            self._file.read(self._first_bytes[box], into=planes)
        else:
            for stored in self._boxes.overlapping(box):
                part = stored.shared_with(box)
                self._copy(stored, part, into=planes[(slice(None), *part.within(box))])
        return planes

    def _copy(self, stored: Box, part: Box, into: NDArray[Any]) -> None:
        rows, columns = part.within(stored)
        if _size(self._reader, stored.shape) <= SMALL_PIECE_BYTES:
            into[:] = self._planes(stored)[:, rows, columns]
            return
        lines = np.empty((part.height, stored.width), into.dtype)
        for band, plane in enumerate(into):
            n_rows_before = band * stored.height + rows.start
            self._file.read(self._first_bytes[stored] + n_rows_before * lines[0].nbytes, into=lines)
            plane[:] = lines[:, columns]


Store = MemoryStore | ScratchStore


def unpacked_store(reader: Reader, shape: tuple[int, int]) -> ScratchStore | None:
    """For a file whose own blocks are so large that each would be decoded for many of ours."""
    block_bytes = _size(reader, reader.block_shape)
    is_huge = block_bytes > HUGE_BLOCK_SHARE * memory_budget()
    if not (is_huge and reader.is_compressed) or current().scheduler:
        return None
    if not fits_scratch(_size(reader, shape)):
        return None
    store = ScratchStore(reader)
    blocks = cut_into(shape, reader.block_shape)
    n_affordable = max(int(memory_budget() / (DECODING_COPIES * block_bytes)), 1)
    with settings(threads=min(current().threads, n_affordable), on_progress=None):
        list(on_threads(lambda block: store.put_bands(block, reader.band_by_band(block)), blocks))
    return store


def _bands_among(wanted: Reader, kept: Reader) -> list[int] | None:
    """Where one reader's bands are among another's, or None unless all are."""
    is_same_source = (wanted.handles.name, wanted.dtype) == (kept.handles.name, kept.dtype)
    if not (is_same_source and set(wanted.band_numbers) <= set(kept.band_numbers)):
        return None
    return [kept.band_numbers.index(number) for number in wanted.band_numbers]


def _size(reader: Reader, shape: tuple[int, int]) -> int:
    return math.prod(shape) * reader.n_bands * int(reader.dtype.itemsize)


def open_store(reader: Reader, shape: tuple[int, int]) -> Store | None:
    """An empty store for a cube, or None where its file is better read again in each pass."""
    if current().scheduler:  # Dask workers read for themselves
        return None
    n_bytes = _size(reader, shape)
    memory_share = COMPRESSED_SHARE if reader.is_compressed else PLAIN_SHARE
    if n_bytes <= memory_share * memory_budget():
        return MemoryStore(reader, shape)
    if reader.is_compressed and fits_scratch(n_bytes):
        return ScratchStore(reader)
    return None
