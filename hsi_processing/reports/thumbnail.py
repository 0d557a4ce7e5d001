"""Rasters thinned to the size of a figure."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Image, Indices, Mask
from ..core.block import Block, Box
from ..core.scene import Scene

MAX_SIDE = 900  # pixels; about the width of the page
SPARSE_RATIO = 200  # where fewer than one pixel in so many is drawn, single ones would be missed
DOT_RADII_ACROSS = 200  # a dot is then about a hundredth of the picture's side


class Thumbnail:
    """Every `step`th row and column of a raster of that shape, put together from blocks.

    `values` is height × width class indexes, where −1 is none. With `n_features`, it is
    height × width × n_features, where NaN is none.
    """

    def __init__(self, shape: tuple[int, int], n_features: int = 0) -> None:
        self.step = math.ceil(max(shape) / MAX_SIDE)
        size = [math.ceil(length / self.step) for length in shape]
        self.values: NDArray[Any]
        if n_features:
            self.values = np.full([*size, n_features], np.nan, np.float32)
        else:
            self.values = np.full(size, fill_value=-1)

    def add(self, box: Box, values: NDArray[Any]) -> None:
        """Takes in the full-size values of a box."""
        row = math.ceil(box.row / self.step)
        column = math.ceil(box.column / self.step)
        first_row = row * self.step - box.row
        first_column = column * self.step - box.column
        part = values[first_row :: self.step, first_column :: self.step]
        self.values[row : row + part.shape[0], column : column + part.shape[1]] = part


def thumbnail_of_pixels(
    shape: tuple[int, int], positions: Indices, classes: Indices | Mask
) -> Indices:
    """A thumbnail of the classes at some positions. Few pixels are drawn as larger dots."""
    thumbnail = Thumbnail(shape)
    height, width = thumbnail.values.shape
    rows, columns = np.array(np.divmod(positions, shape[1])) // thumbnail.step
    is_sparse = len(positions) < height * width / SPARSE_RATIO
    radius = max(height, width) // DOT_RADII_ACROSS if is_sparse else 0
    for down in range(-radius, radius + 1):
        dot_rows = np.clip(rows + down, 0, height - 1)
        for across in range(-radius, radius + 1):
            dot_columns = np.clip(columns + across, 0, width - 1)
            thumbnail.values[dot_rows, dot_columns] = classes
    return thumbnail.values


def thumbnail_of_scene(scene: Scene, features: list[int]) -> Image:
    """A thumbnail of the features with these indexes, made in one pass over a scene."""

    def image_of(block: Block) -> tuple[Box, Image]:
        values = block.apply(lambda pixels: pixels[:, features])
        return block.box, block.to_image(values, fill=np.nan)

    thumbnail = Thumbnail(scene.shape, len(features))
    for box, image in scene.map(image_of):
        thumbnail.add(box, image)
    return thumbnail.values
