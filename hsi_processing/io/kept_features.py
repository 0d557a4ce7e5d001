"""Keeps what some stages make of each pixel, so that blocks that overlap compute it only once."""

import math

import numpy as np

from ..core.block import Block, Box
from ..core.executor import on_threads
from ..core.runtime import current, settings
from ..core.scene import BlockSource, Scene
from .layout import FLOAT32_BYTES, plan_boxes
from .store import ScratchStore, fits_scratch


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
        self._features = ScratchStore(self.shape, self.n_features, np.float32)
        self._valid = ScratchStore(self.shape, n_bands=1, dtype=bool)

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
