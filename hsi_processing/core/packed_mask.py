"""A mask of a whole scene, at a bit for each pixel."""

import math

import numpy as np

from .arrays import Mask
from .block import Box

BITS_PER_BYTE = 8


class PackedMask:
    """It starts as false. Threads may put boxes at once if those share no row."""

    def __init__(self, shape: tuple[int, int]) -> None:
        height, self._width = shape
        self._bytes = np.zeros((height, math.ceil(self._width / BITS_PER_BYTE)), np.uint8)

    def put(self, box: Box, mask: Mask) -> None:
        rows = self._rows_of(box)
        rows[:, box.column : box.column + box.width] = mask
        self._bytes[box.row : box.row + box.height] = np.packbits(rows, axis=1)

    def get(self, box: Box) -> Mask:
        return self._rows_of(box)[:, box.column : box.column + box.width]

    def _rows_of(self, box: Box) -> Mask:
        packed = self._bytes[box.row : box.row + box.height]
        return np.unpackbits(packed, axis=1, count=self._width).view(bool)
