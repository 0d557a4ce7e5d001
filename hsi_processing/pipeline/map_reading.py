"""Reads a whole class map once, for its legend, its areas, a picture and some of its pixels."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Indices, Vector, union
from ..core.legend import Legend
from ..core.runtime import progress
from ..io.areas import pixel_hectares
from ..io.class_map import class_values, positions_in, read_boxes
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
            picture=places[self.picture],
            classes=places[self.classes],
        )

    @property
    def is_named_as_clusters(self) -> bool:
        return all(re.fullmatch(r"Cluster \d+", name) for name in self.legend.names)


def read_map(raster: Overlay, wanted: list[Indices]) -> Reading:
    """`wanted` has the positions whose classes will be asked for."""
    positions = union(wanted)
    positions = positions[positions >= 0]
    hectares = pixel_hectares(raster.grid)
    thumbnail = Thumbnail(raster.grid.shape)
    ids_at_positions = np.empty(len(positions), np.int64)
    area_by_id: dict[int, float] = {}
    seen: set[int] = set()
    for strip, block in read_boxes(raster):
        has_class = ~block.mask
        present = class_values(block.data[has_class], raster.title, seen)
        known = sorted(seen)
        weights = hectares(strip)[has_class] if hectares else None
        areas = np.bincount(np.searchsorted(known, present), weights, minlength=len(known))
        area_by_id = {
            value: area_by_id.get(value, 0) + area for value, area in zip(known, areas, strict=True)
        }
        ids = np.full(block.shape, NO_CLASS)
        ids[has_class] = present
        here, offsets = positions_in(strip, positions)
        ids_at_positions[here] = ids.flat[offsets]
        thumbnail.add(strip, ids)
        progress((strip.row + strip.height) / raster.grid.height)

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
