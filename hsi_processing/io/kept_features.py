"""Keeps what some stages make of each pixel, so that blocks that overlap compute it only once."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..core.block import Block, Box
from ..core.executor import on_threads
from ..core.runtime import current, settings
from ..core.scene import BlockSource, Scene
from ..core.scratch import ScratchFile, fits_scratch
from .layout import FLOAT32_BYTES, plan_boxes


class _ScratchImage:
    """Rows × columns × bands in a scratch file, from which any box is quickly read."""

    def __init__(self, width: int, n_bands: int, dtype: DTypeLike) -> None:
        self._file = ScratchFile()
        self._width = width
        self._pixel = np.dtype((dtype, (n_bands,)))

    def put(self, box: Box, image: NDArray[Any]) -> None:
        for first_byte, row in zip(self._row_starts(box), image, strict=True):
            self._file.write(first_byte, np.ascontiguousarray(row))

    def get(self, box: Box) -> NDArray[Any]:
        """What was never put is 0."""
        image = np.zeros(box.shape, self._pixel)
        for first_byte, row in zip(self._row_starts(box), image, strict=True):
            self._file.read(first_byte, into=row)
        return image

    def _row_starts(self, box: Box) -> Iterator[int]:
        for row in range(box.row, box.row + box.height):
            yield (row * self._width + box.column) * self._pixel.itemsize


class KeptFeatures(BlockSource):
    """A scene in scratch files."""

    @staticmethod
    def of(scene: Scene) -> "KeptFeatures | None":
        """None without room on the disk, and on Dask, whose workers read for themselves."""
        has_room = fits_scratch(math.prod(scene.shape) * scene.n_features * FLOAT32_BYTES)
        return KeptFeatures(scene) if has_room and not current().scheduler else None

    def __init__(self, scene: Scene) -> None:
        self.shape = scene.shape
        self.n_features = scene.n_features
        self.n_pixels = scene.n_pixels
        self._features = _ScratchImage(self.shape[1], self.n_features, np.float32)
        self._valid = _ScratchImage(self.shape[1], n_bands=1, dtype=bool)

        def keep(box: Box) -> None:
            block = scene.read(box)
            self._features.put(box, block.to_image(block.pixels, fill=0))
            self._valid.put(box, block.valid[:, :, None])

        with settings(on_progress=None):
            list(on_threads(keep, scene.boxes()))

    def read(self, box: Box) -> Block:
        pixels = self._features.get(box).reshape(-1, self.n_features)
        whole = Block(box, np.ones(box.shape, bool), pixels)
        return whole.subset(self._valid.get(box)[:, :, 0])

    def plan(self, halo: int, n_features: int) -> list[Box]:
        return plan_boxes(self.shape, (1, self.shape[1]), n_features, halo)
