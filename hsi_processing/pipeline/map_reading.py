"""Reads a whole class map once, for its legend, its areas, a picture and some of its pixels."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Indices, Vector, union
from ..core.block import Box
from ..core.executor import on_threads
from ..core.legend import Legend
from ..io.areas import pixel_hectares
from ..io.class_map import class_values, count_ids, look_up, positions_in, strips
from ..io.class_table import read_class_table
from ..io.overlay import Overlay
from ..reports.thumbnail import Thumbnail

NO_CLASS = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Reading:
    """Classes are places in the legend, and −1 is nodata."""

    legend: Legend
    areas: Vector  # of each class: in hectares, or in pixels where the map has no CRS
    in_hectares: bool
    picture: Indices
    picture_step: int  # the map's pixels in one of the picture's, along a side
    positions: Indices  # ascending
    classes: Indices  # at those
    collars: tuple[int, ...] = ()  # ids that were turned into nodata

    def at(self, positions: Indices) -> Indices:
        """The classes at some of the positions that were read. −1 lies outside the map."""
        return np.append(self.classes, -1)[
            np.where(positions < 0, -1, np.searchsorted(self.positions, positions))
        ]

    def without(self, index: int) -> "Reading":
        """With one class turned into nodata."""
        kept = np.delete(np.arange(len(self.legend)), index)
        places = np.full(len(self.legend) + 1, -1)
        places[kept] = np.arange(len(kept))
        return replace(
            self,
            legend=self.legend.subset(kept),
            areas=self.areas[kept],
            collars=(*self.collars, self.legend.ids[index]),
            picture=places[self.picture],
            classes=places[self.classes],
        )


def read_map(raster: Overlay, wanted: list[Indices]) -> Reading:
    """`wanted` has the positions whose classes will be asked for."""
    positions = union(wanted)
    positions = positions[positions >= 0]
    hectares = pixel_hectares(raster.grid)
    thumbnail = Thumbnail(raster.grid.shape)
    ids_at_positions = np.empty(len(positions), np.int64)
    area_by_id: dict[int, float] = defaultdict(float)
    seen: set[int] = set()

    def read(strip: Box) -> tuple[Box, Indices, Indices, Vector]:
        block = raster.read(strip)
        present, areas = count_ids(block, raster.title, hectares(strip) if hectares else None)
        return strip, look_up(block, present.tolist(), np.append(present, NO_CLASS)), present, areas

    for strip, ids, present, areas in on_threads(read, strips(raster.grid)):
        class_values(present, raster.title, seen)
        for value, area in zip(present.tolist(), areas, strict=True):
            area_by_id[value] += area
        here, offsets = positions_in(strip, positions)
        ids_at_positions[here] = ids.flat[offsets]
        thumbnail.add(strip, ids)
    area_by_id = dict(sorted(area_by_id.items()))

    def places(ids: Indices) -> Indices:
        return np.where(ids == NO_CLASS, -1, np.searchsorted(list(area_by_id), ids))

    return Reading(
        legend=Legend.of(area_by_id, *read_class_table(raster.name)),
        areas=np.array(list(area_by_id.values()), float),
        in_hectares=bool(hectares),
        picture=places(thumbnail.values),
        picture_step=thumbnail.step,
        positions=positions,
        classes=places(ids_at_positions),
    )
