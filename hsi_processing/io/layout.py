"""Cuts a raster into blocks that suit its own layout and the memory budget."""

import math

from ..core.block import Box
from ..core.runtime import current

WORK_SHARE = 0.2  # of the memory budget, for the float32 blocks in flight
MAX_PIXELS = 2**17  # beyond this a larger block is no faster, and progress gets coarse
TILE = 64  # boxes that do not span the raster are multiples of this, and so are written tiles
MIN_CORE_IN_HALOS = 6  # below this, margins would more than double the work


def plan_boxes(shape: tuple[int, int], tile: tuple[int, int], width: int, halo: int) -> list[Box]:
    """Boxes for work on `width` features, in a file whose own blocks have the shape `tile`."""
    settings = current()
    affordable = settings.memory_mb * 2**20 * WORK_SHARE / (settings.threads + 2) / (4 * width)
    pixels = max(int(min(affordable, MAX_PIXELS)), 1)
    if halo:
        side = max(math.isqrt(pixels) - 2 * halo, MIN_CORE_IN_HALOS * halo)
        height, length = (_even_part(size, side) for size in shape)
    elif tile[1] < shape[1] and tile[0] * shape[1] > pixels:
        # Decoding a tile twice costs more than a block of up to twice the usual size.
        height = min(tile[0], max(_floored(2 * pixels // tile[1], TILE), TILE))
        length = _floored(pixels // height, tile[1])
        length = length or min(tile[1], max(_floored(2 * pixels // height, TILE), TILE))
    else:
        height, length = max(pixels // shape[1], 1), shape[1]
        height = _floored(height, tile[0]) or height
    return [
        Box(row, column, min(height, shape[0] - row), min(length, shape[1] - column))
        for row in range(0, shape[0], height)
        for column in range(0, shape[1], length)
    ]


def _floored(size: int, step: int) -> int:
    return size // step * step


def _even_part(size: int, about: int) -> int:
    part = math.ceil(size / math.ceil(size / about))
    return math.ceil(part / TILE) * TILE if part > TILE else part
