"""Cuts a raster into blocks that suit its own layout and the memory budget."""

import math
from collections.abc import Iterable

import numpy as np

from ..core.block import Box
from ..core.runtime import current, memory_budget

WORK_SHARE = 0.2  # of the memory budget, for the float32 blocks in flight
MAX_PIXELS = 2**17  # beyond this a larger block is no faster, and progress gets coarse
TILE = 64  # boxes that do not span the raster are multiples of this, and so are written tiles
MIN_CORE_IN_HALOS = 6  # below this, margins would more than double the work
QUEUED_BLOCKS = 2  # in flight beside the one that each thread works on
TILE_OVERSIZE = 2  # decoding a tile twice costs more than a block of so many times the usual size
FLOAT32_BYTES = 4


def covered_pixels(boxes: Iterable[Box]) -> int:
    """The number of pixels in some boxes that do not overlap."""
    return sum(box.height * box.width for box in boxes)


class Boxes:
    """Many boxes, among which those that share a pixel with another are quickly found."""

    def __init__(self, boxes: Iterable[Box]) -> None:
        self._boxes = list(boxes)
        self._top, self._left, height, width = np.transpose(self._boxes)
        self._bottom, self._right = self._top + height, self._left + width

    def overlapping(self, box: Box) -> list[Box]:
        in_rows = (self._top < box.row + box.height) & (self._bottom > box.row)
        in_columns = (self._left < box.column + box.width) & (self._right > box.column)
        return [self._boxes[index] for index in np.flatnonzero(in_rows & in_columns)]


def plan_boxes(
    shape: tuple[int, int], tile: tuple[int, int], n_features: int, halo: int
) -> list[Box]:
    """Cuts a raster of `shape` into boxes, in row order.

    They are sized for work on `n_features` features with a margin of `halo` pixels, in a file whose
    own blocks have the shape `tile`.
    """
    return cut_into(shape, _box_shape(shape, tile, _affordable_pixels(n_features), halo))


def cut_into(shape: tuple[int, int], box_shape: tuple[int, int]) -> list[Box]:
    """In row order. The last of each row and column may be smaller."""
    n_rows, n_columns = shape
    box_height, box_width = box_shape
    return [
        Box(row, column, min(box_height, n_rows - row), min(box_width, n_columns - column))
        for row in range(0, n_rows, box_height)
        for column in range(0, n_columns, box_width)
    ]


def _affordable_pixels(n_features: int) -> int:
    block_bytes = memory_budget() * WORK_SHARE / (current().threads + QUEUED_BLOCKS)
    n_pixels = block_bytes / (FLOAT32_BYTES * n_features)
    return max(int(min(n_pixels, MAX_PIXELS)), 1)


def _box_shape(
    shape: tuple[int, int], tile: tuple[int, int], n_pixels: int, halo: int
) -> tuple[int, int]:
    """The height and width of a box of about `n_pixels`: a square, some tiles, or a strip."""
    n_rows, n_columns = shape
    tile_height, tile_width = tile
    if halo:
        side = max(math.isqrt(n_pixels) - 2 * halo, MIN_CORE_IN_HALOS * halo)
        return _even_part(n_rows, side), _even_part(n_columns, side)
    if tile_width < n_columns and tile_height * n_columns > n_pixels:
        return _tiled_box_shape(tile, n_pixels)
    height = max(n_pixels // n_columns, 1)
    return _floored(height, tile_height) or height, n_columns


def _tiled_box_shape(tile: tuple[int, int], n_pixels: int) -> tuple[int, int]:
    """Whole tiles side by side, or a part of one where even one is too large."""
    tile_height, tile_width = tile

    def longest_side(other_side: int) -> int:
        return max(_floored(TILE_OVERSIZE * n_pixels // other_side, TILE), TILE)

    height = min(tile_height, longest_side(tile_width))
    width = _floored(n_pixels // height, tile_width)
    return height, width or min(tile_width, longest_side(height))


def _floored(size: int, step: int) -> int:
    return size // step * step


def _even_part(size: int, about: int) -> int:
    """A length near `about` that cuts `size` into nearly equal parts."""
    n_parts = math.ceil(size / about)
    part = math.ceil(size / n_parts)
    return math.ceil(part / TILE) * TILE if part > TILE else part
