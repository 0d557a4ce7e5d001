"""Rasters thinned to the size of a figure."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Image, Indices, Mask
from ..core.block import Block, Box
from ..core.scene import Scene

SIDE = 900


class Thumbnail:
    """Put together from blocks: of classes, where −1 is none, or of `features`, where NaN is."""

    def __init__(self, shape: tuple[int, int], features: int = 0) -> None:
        self.step = -(-max(shape) // SIDE)
        size = [-(-length // self.step) for length in shape]
        self.values: Any = (
            np.full([*size, features], np.nan, np.float32) if features else np.full(size, -1)
        )

    def add(self, box: Box, values: NDArray[Any]) -> None:
        part = values[-box.row % self.step :: self.step, -box.column % self.step :: self.step]
        row, column = -(-box.row // self.step), -(-box.column // self.step)
        self.values[row : row + part.shape[0], column : column + part.shape[1]] = part


def thumbnail_of_pixels(
    shape: tuple[int, int], positions: Indices, classes: Indices | Mask
) -> Indices:
    """Where the pixels are few, each is drawn as a dot large enough to see."""
    thumbnail = Thumbnail(shape)
    height, width = thumbnail.values.shape
    rows, columns = np.array(np.divmod(positions, shape[1])) // thumbnail.step
    reach = max(height, width) // 200 if len(positions) < height * width / 200 else 0
    for down in range(-reach, reach + 1):
        for across in range(-reach, reach + 1):
            thumbnail.values[
                np.clip(rows + down, 0, height - 1), np.clip(columns + across, 0, width - 1)
            ] = classes
    return thumbnail.values


def thumbnail_of_scene(scene: Scene, features: list[int]) -> Image:
    def image_of(block: Block) -> tuple[Box, Image]:
        return block.box, block.to_image(block.apply(lambda pixels: pixels[:, features]), np.nan)

    thumbnail = Thumbnail(scene.shape, len(features))
    for box, image in scene.map(image_of):
        thumbnail.add(box, image)
    return thumbnail.values
