"""A rectangle of a scene, as the unit of all work."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Indices, Mask, Pixels
from .stage import CHUNK_VALUES, SpatialTransform, Transform

MIN_CHUNK_PIXELS = 256  # fewer would spend their time on Python's overhead
MAX_CHUNK_PIXELS = 8192  # a stage may put out far more values per pixel than it takes


class Box(NamedTuple):
    row: int
    column: int
    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    def grown(self, margin: int, shape: tuple[int, int]) -> "Box":
        """With a margin on every side, as far as a scene of that shape reaches."""
        top = max(self.row - margin, 0)
        left = max(self.column - margin, 0)
        bottom = min(self.row + self.height + margin, shape[0])
        right = min(self.column + self.width + margin, shape[1])
        return Box(top, left, bottom - top, right - left)

    def shared_with(self, other: "Box") -> "Box":
        """The pixels that lie in both. The two must overlap."""
        top = max(self.row, other.row)
        left = max(self.column, other.column)
        bottom = min(self.row + self.height, other.row + other.height)
        right = min(self.column + self.width, other.column + other.width)
        return Box(top, left, bottom - top, right - left)

    def within(self, outer: "Box") -> tuple[slice, slice]:
        """Where this box lies in an array that covers `outer`."""
        top = self.row - outer.row
        left = self.column - outer.column
        return slice(top, top + self.height), slice(left, left + self.width)


class ClassImage(NamedTuple):
    box: Box
    classes: NDArray[np.int16]  # height × width: from 0, or −1 where a pixel has none


def take_pixels(values: NDArray[Any], which: NDArray[Any]) -> NDArray[Any]:
    """`values[which]`, in the memory order of `values`: transposing is what takes time."""
    rows = np.flatnonzero(which) if which.dtype == bool else which
    if values.flags.c_contiguous:
        return values.take(rows, axis=0)
    return values.T.take(rows, axis=1).T


def scaled(stored: NDArray[Any], scale: Pixels | None, offset: Pixels | None) -> Pixels:
    """Stored numbers as the float32 values that they stand for."""
    if scale is None:
        return stored.astype(np.float32, copy=False)
    values = stored.astype(np.float32)
    values *= scale
    if offset is not None:
        values += offset
    return values


@dataclass(frozen=True)
class Block:
    box: Box
    valid: Mask  # height × width
    stored: NDArray[Any]  # the valid pixels in row order × features, in the file's data type
    scale: Pixels | None = None  # per feature: value = stored × scale + offset
    offset: Pixels | None = None

    @property
    def is_empty(self) -> bool:
        return len(self.stored) == 0

    def values(self, stored: NDArray[Any]) -> Pixels:
        """Some rows of `stored`, as the values that they stand for."""
        return scaled(stored, self.scale, self.offset)

    @property
    def pixels(self) -> Pixels:
        return self.values(self.stored)

    def chunks(self, n_values: int = CHUNK_VALUES) -> Iterator[Pixels]:
        """The pixels, about `n_values` numbers at a time."""
        return map(self.values, self._stored_chunks(n_values))

    def centred_chunks(self, centre: Pixels) -> Iterator[Pixels]:
        """Likewise, less a centre. That is done in place where converting has made a copy."""
        for stored in self._stored_chunks(CHUNK_VALUES):
            values = self.values(stored)
            yield np.subtract(values, centre, out=None if values is stored else values)

    def _stored_chunks(self, n_values: int) -> Iterator[NDArray[Any]]:
        size = n_values // self.stored.shape[1]
        size = min(max(size, MIN_CHUNK_PIXELS), MAX_CHUNK_PIXELS)
        for start in range(0, len(self.stored), size):
            yield self.stored[start : start + size]

    def apply(
        self, function: Callable[[Pixels], NDArray[Any]], n_values: int = CHUNK_VALUES
    ) -> NDArray[Any]:
        """`function(self.pixels)`, computed chunk by chunk. The block must have pixels."""
        result = None
        start = 0
        for chunk in self.chunks(n_values):
            part = function(chunk)
            if result is None:
                result = np.empty_like(part, shape=(len(self.stored), *part.shape[1:]))
            result[start : start + len(part)] = part
            start += len(part)
        if result is None:
            raise ValueError("an empty block")
        return result

    def positions(self, scene_width: int) -> Indices:
        """Row × scene width + column, for each valid pixel."""
        rows = np.arange(self.box.row, self.box.row + self.box.height, dtype=np.int64)
        columns = np.arange(self.box.column, self.box.column + self.box.width, dtype=np.int64)
        return (rows[:, None] * scene_width + columns)[self.valid]

    def to_image(self, values: NDArray[Any], fill: float) -> NDArray[Any]:
        """Per-pixel values laid out as height × width (× features), with `fill` in the gaps."""
        if len(values) < self.valid.size:
            full = np.full_like(values, fill, shape=(self.valid.size, *values.shape[1:]))
            full[self.valid.ravel()] = values
            values = full
        return values.reshape(*self.valid.shape, *values.shape[1:])

    def class_image(self, classes: Indices) -> ClassImage:
        return ClassImage(self.box, self.to_image(classes.astype(np.int16), fill=-1))

    def subset(self, keep: Mask) -> "Block":
        """With just the valid pixels that lie inside `keep` (height × width)."""
        chosen = keep[self.valid]
        if chosen.all():
            return self
        return replace(self, valid=self.valid & keep, stored=take_pixels(self.stored, chosen))

    def cropped(self, box: Box) -> "Block":
        if box == self.box:
            return self
        inner = box.within(self.box)
        keep = np.zeros_like(self.valid)
        keep[inner] = True
        return replace(self.subset(keep), box=box, valid=self.valid[inner])

    def transformed(self, stages: list[Transform]) -> "Block":
        def through_all(pixels: Pixels) -> Pixels:
            for stage in stages:
                pixels = stage.transform(pixels)
            return pixels

        if not stages:
            return self
        if (values := stages[0].transform_stored(self.stored, self.scale, self.offset)) is not None:
            return Block(self.box, self.valid, values).transformed(stages[1:])
        n_values = max(stage.chunk_values for stage in stages)
        return Block(self.box, self.valid, self.apply(through_all, n_values))

    def filtered(self, stage: SpatialTransform, box: Box, keep: Mask | None = None) -> "Block":
        """The part `box` of a spatial stage's output, at the pixels to `keep`."""
        inner = box.within(self.box)
        valid = self.valid[inner] if keep is None else self.valid[inner] & keep[inner]
        wanted = np.zeros_like(self.valid)
        wanted[inner] = valid
        image = self.to_image(self.pixels, fill=0)
        return Block(box, valid, stage.transform_image(image, self.valid, wanted))
