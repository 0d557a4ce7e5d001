"""Labels as a layer of patches, and layers that go with the user's own."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Indices, union
from ..core.block import Box
from ..core.errors import HsiError
from ..core.limits import MAX_REVIEWED
from ..core.patches import find_patches
from ..core.targets import Labels, coordinates_of
from ..io.class_map import strips
from ..io.grid import Grid
from ..io.labels import LabelSource, class_field
from ..io.vector_files import is_vector, read_features
from ..io.vector_output import on_ground
from ..io.vectors import exploded, on_grid
from ..io.zones import Zones

NEW_LABEL_SIDE = 3  # pixels; a square that can be enlarged is safer than one that must be trimmed


@dataclass(frozen=True)
class LabelLayer:
    labels: Labels
    frame: Any  # a GeoDataFrame, with a row for each polygon, point, or patch of a raster
    field: str  # that has the classes
    # Pairs of a row, and a labelled pixel that it has:
    rows: Indices
    positions: Indices
    visited: Indices  # the positions under any row, also one that was left without a class
    of_polygons: bool  # whether the user draws polygons
    # What numbers new features. QGIS cannot merge two layers into a GeoPackage if only the second
    # has a field called fid.
    key: str = "fid"

    def blank_at(self, positions: Indices, grid: Grid, columns: dict[str, Any]) -> Any:
        """New features with no class yet, which QGIS can merge with the user's.

        That takes the same kind of geometry, and a class field of the same name and type.
        """
        import pandas
        import shapely

        rows, across = np.divmod(positions, grid.width)
        shapes = shapely.points(across + 0.5, rows + 0.5)
        if self.of_polygons:
            shapes = shapely.buffer(shapes, NEW_LABEL_SIDE / 2, cap_style="square")
        dtype = self.frame[self.field].dtype
        nullable = dtype.name.title().replace("Ui", "UI") if dtype.kind in "iuf" else "string"
        blank = {self.field: pandas.array([None] * len(positions), nullable)}
        return on_ground(shapes, grid, columns | blank)[[self.field, *columns, "geometry"]]


def read_label_layer(source: LabelSource, grid: Grid) -> LabelLayer:
    return _from_features(source, grid) if is_vector(source.source) else _from_raster(source, grid)


def _require_few(n_patches: int) -> None:
    if n_patches > MAX_REVIEWED:
        raise HsiError(
            f"The labels have {n_patches:,} patches here, and the limit of a review is "
            f"{MAX_REVIEWED:,}: give a part of them."
        )


def _from_features(source: LabelSource, grid: Grid) -> LabelLayer:
    import shapely

    frame = read_features(source.source, grid)
    parts = on_grid(frame, grid)
    classified = source.classified(parts)
    labels, _ = source.from_classified(classified, grid)
    has_fid = "fid" in frame.columns or frame.attrs.get("key", "fid") == "fid"
    frame = exploded(frame)
    classes = np.full(len(frame), -1)
    classes[classified.table.index] = classified.classes

    shapes = parts["_shape"].to_numpy()
    zones = Zones(shapes, parts.index.to_numpy())
    found = []
    for strip in strips(grid):
        rows, offsets = zones.pixels_in(strip)
        found.append((rows, offsets + strip.row * strip.width))
    rows, positions = np.hstack(found)
    nearest = np.minimum(np.searchsorted(labels.positions, positions), len(labels) - 1)
    counts = (labels.positions[nearest] == positions) & (labels.classes[nearest] == classes[rows])
    _require_few(len(np.unique(rows[counts])))
    return LabelLayer(
        labels,
        frame,
        class_field(parts.columns, source.field),
        rows[counts],
        positions[counts],
        visited=union([positions, labels.positions]),
        of_polygons=bool((shapely.get_dimensions(shapes) == 2).any()),
        key="fid" if has_fid else "place",
    )


def _from_raster(source: LabelSource, grid: Grid) -> LabelLayer:
    labels = source.read(grid)
    coordinates = coordinates_of(labels.positions, grid.width)
    patches = find_patches(coordinates, labels.classes)
    _, firsts = np.unique(patches, return_index=True)
    _require_few(len(firsts))
    legend = labels.legend
    values = np.array(legend.names, object) if labels.is_text else np.array(legend.ids, np.int32)
    columns = {"class": values[labels.classes[firsts]]}
    frame = on_ground(_outlines(coordinates, patches), grid, columns)
    return LabelLayer(
        labels, frame, "class", patches, labels.positions, labels.positions, of_polygons=False
    )


def _outlines(coordinates: Indices, patches: Indices) -> Any:
    """A multipolygon for each patch, in pixel coordinates."""
    import shapely

    from ..numerics.outlines import Areas

    corner = coordinates.min(axis=0)
    frame = Box(*corner, *(coordinates.max(axis=0) - corner + 1))
    image = np.full(frame.shape, -1, np.int16)
    image[tuple((coordinates - corner).T)] = patches
    batches = list(Areas(image).outlines())
    pieces = np.concatenate([one.polygons(lambda points: points + corner[::-1]) for one in batches])
    owners = np.concatenate([one.classes for one in batches])
    order = np.argsort(owners, kind="stable")
    return shapely.multipolygons(pieces[order], indices=owners[order])
