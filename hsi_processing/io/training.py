"""Where a model was trained, so that no score counts those pixels."""

import base64
import json
import zlib
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Indices, Mask
from .grid import Grid


@dataclass(frozen=True)
class TrainingRecord:
    grid: Grid
    positions: Indices  # ascending
    scene: str | None  # which cube, where the grid has no CRS

    def to_text(self) -> str:
        gaps = zlib.compress(np.diff(self.positions, prepend=0).astype("<i8").tobytes())
        record = {"grid": self.grid.to_stored(), "scene": self.scene}
        return json.dumps(record | {"gaps": base64.b64encode(gaps).decode()})

    @staticmethod
    def from_text(text: str) -> "TrainingRecord":
        record = json.loads(text)
        gaps = np.frombuffer(zlib.decompress(base64.b64decode(record["gaps"])), "<i8")
        return TrainingRecord(Grid.from_stored(record["grid"]), np.cumsum(gaps), record["scene"])

    def is_comparable(self, grid: Grid, scene: str | None) -> bool:
        """Whether our pixels can be found on another grid."""
        if self.grid.crs and grid.crs:
            return True
        if self.scene and scene and self.scene != scene:
            return False
        return self.grid.shape == grid.shape or (
            self.grid.is_georeferenced and grid.is_georeferenced
        )

    def on(self, grid: Grid) -> Indices:
        positions = self.grid.positions_on(grid, self.positions)
        return positions[positions >= 0]

    def covers(self, grid: Grid, positions: Indices) -> Mask:
        """Which pixels of a grid hold, or lie in, a training pixel. Either grid may be finer."""
        within = np.isin(grid.positions_on(self.grid, positions), self.positions)
        return within if grid.aligns_with(self.grid) else within | np.isin(positions, self.on(grid))
