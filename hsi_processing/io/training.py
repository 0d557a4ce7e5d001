"""Where a model was trained, so that no score counts those pixels."""

import base64
import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..core.arrays import Indices, Mask
from ..core.pixel_set import CHUNK, PixelSet
from .grid import Grid
from .tags import Tags

SLACK = 2  # pixels by which a warp may have moved a map's edge


@dataclass(frozen=True)
class TrainingRecord:
    grid: Grid
    pixels: PixelSet
    scene: str | None  # which cube, where the grid has no CRS
    _on_grids: dict[str, PixelSet] = field(default_factory=dict, init=False, compare=False)

    def to_text(self) -> str:
        return json.dumps(self._to_stored())

    def _to_stored(self) -> dict[str, Any]:
        text = base64.b64encode(_deflated_gaps(self.pixels)).decode()
        return {"grid": self.grid.to_stored(), "scene": self.scene, "gaps": text}

    @staticmethod
    def from_text(text: str) -> "TrainingRecord":
        return TrainingRecord._from_stored(json.loads(text))

    @staticmethod
    def _from_stored(stored: dict[str, Any]) -> "TrainingRecord":
        pixels = PixelSet.union(map(PixelSet.of, _inflated(base64.b64decode(stored["gaps"]))))
        return TrainingRecord(Grid.from_stored(stored["grid"]), pixels, stored["scene"])

    def is_comparable(self, grid: Grid, scene: str | None) -> bool:
        """Whether our pixels can be found on another grid."""
        if self.grid.crs and grid.crs:
            return True
        if self.scene and scene and self.scene != scene:
            return False
        both_georeferenced = self.grid.is_georeferenced and grid.is_georeferenced
        return both_georeferenced or self.grid.shape == grid.shape

    def on(self, grid: Grid) -> PixelSet:
        """The pixels of a grid that hold the centre of a training pixel."""
        if grid.aligns_with(self.grid):
            return self.pixels
        if repr(grid) not in self._on_grids:  # a large reference asks strip by strip
            moved = (self.grid.positions_on(grid, chunk) for chunk in self.pixels.chunks())
            self._on_grids[repr(grid)] = PixelSet.union(PixelSet.of(one[one >= 0]) for one in moved)
        return self._on_grids[repr(grid)]

    def covers(self, grid: Grid, positions: Indices) -> Mask:
        """Which of some pixels of a grid were trained on.

        On other pixels than ours, a training polygon takes in other rims. So there, whatever lies
        in or beside a training pixel counts, and whatever holds one.
        """
        if grid.aligns_with(self.grid):
            return self.pixels.has(positions)
        rows, columns = np.divmod(positions, grid.width)
        rows, columns = grid.pixels_on(self.grid, rows + 0.5, columns + 0.5)
        steps = (0,) if grid.shares_pixels_with(self.grid) else (-1, 0, 1)
        covered = self.on(grid).has(positions)
        for down in steps:
            for across in steps:
                ours = self.grid.positions_at(rows + down, columns + across)
                covered |= self.pixels.has(ours)
        return covered


def _deflated_gaps(pixels: PixelSet) -> bytes:
    deflater = zlib.compressobj()
    parts, last = [], 0
    for chunk in pixels.chunks():
        parts.append(deflater.compress(np.diff(chunk, prepend=last).astype("<i8").tobytes()))
        last = chunk[-1]
    return b"".join([*parts, deflater.flush()])


def _inflated(data: bytes) -> Iterator[Indices]:
    """The positions, a chunk at a time."""
    inflater = zlib.decompressobj()
    last = 0
    while gaps := inflater.decompress(data, max_length=8 * CHUNK):
        positions = last + np.cumsum(np.frombuffer(gaps, "<i8"))
        yield positions
        data, last = inflater.unconsumed_tail, positions[-1]
    if not inflater.eof:
        raise zlib.error("the record of training pixels is cut short")


def records_in(tags: Tags) -> list[TrainingRecord]:
    """Of every model that a raster has been through."""
    if not tags.training:
        return []
    stored = json.loads(tags.training)
    return [TrainingRecord._from_stored(one) for one in (stored, *stored.get("earlier", []))]


def with_records(tags: Tags, records: Sequence[TrainingRecord], grid: Grid) -> Tags:
    """Tags for a raster on `grid` that has been through models with these records, latest first."""
    if not records:
        return tags
    stored = records[0]._to_stored()
    if records[1:]:
        stored["earlier"] = [record._to_stored() for record in records[1:]]
    return replace(tags, training=json.dumps(stored), grid=json.dumps(grid.to_stored()))


@dataclass(frozen=True)
class TrainingPixels:
    """Some records, as they lie on a map that may since have been clipped, warped or re-tagged."""

    records: list[TrainingRecord]
    grids: list[Grid]  # the map's own, and what it was if its georeferencing has been replaced
    written: Grid | None  # that the map was made on, if it says

    @staticmethod
    def find(records: list[TrainingRecord], grid: Grid, tags: Tags) -> "TrainingPixels":
        written = Grid.from_stored(json.loads(tags.grid)) if tags.grid else None
        grids = [grid]
        # A map that does not say is taken to be on its training grid, if it looks it.
        for earlier in [written] if written else [record.grid for record in records[:1]]:
            if grid.aligns_with(earlier):
                continue
            in_earlier_crs = replace(grid, wkt=earlier.wkt)
            if grid.crs != earlier.crs and in_earlier_crs.shares_pixels_with(earlier):
                grids.append(in_earlier_crs)
            elif written and grid.shape == written.shape:
                grids.append(written)
        usable = [record for record in records if record.is_comparable(grid, tags.scene)]
        return TrainingPixels(usable, grids, written)

    @property
    def is_exact(self) -> bool:
        """Whether the map has the very pixels that were trained on."""
        return all(self.grids[-1].shares_pixels_with(record.grid) for record in self.records)

    @property
    def on_map(self) -> PixelSet:
        return PixelSet.union(record.on(grid) for record in self.records for grid in self.grids)

    def covers(self, positions: Indices) -> Mask:
        covered = np.zeros(len(positions), bool)
        for record in self.records:
            for grid in self.grids:
                covered |= record.covers(grid, positions)
        return covered

    def speaks_for(self, positions: Indices) -> bool:
        """Whether these pixels are all from the map that the records came with, not merged in."""
        written = self.written
        if not self.records or not written:
            return bool(self.records)
        return any(_all_within(written, grid, positions) for grid in self.grids)


def _all_within(outer: Grid, grid: Grid, positions: Indices) -> bool:
    if grid.aligns_with(outer):
        return True
    rows, columns = np.divmod(positions, grid.width)
    rows, columns = grid.pixels_on(outer, rows + 0.5, columns + 0.5)
    within_rows = np.abs(rows - outer.height / 2) <= outer.height / 2 + SLACK
    within_columns = np.abs(columns - outer.width / 2) <= outer.width / 2 + SLACK
    return bool((within_rows & within_columns).all())
