"""Labels as a layer of patches, and layers that go with the user's own."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask, union
from ..core.block import Box
from ..core.errors import HsiError
from ..core.limits import MAX_REVIEWED
from ..core.patches import find_patches
from ..core.targets import Labels, coordinates_of
from ..io.class_map import strips
from ..io.cube import Cube
from ..io.grid import Grid
from ..io.label_samples import drawn_from
from ..io.label_stream import LabelStream, Places, on_strips
from ..io.labels import LabelSource, class_field
from ..io.reference import Reference, labels_of_features, read_reference
from ..io.vector_files import is_vector, read_features
from ..io.vector_output import on_ground
from ..io.vectors import exploded, on_grid
from ..io.zones import Zones
from .label_thinning import Pairs, thinned_pairs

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
    # Where only some pairs are kept: how many each row has on the cube's valid pixels.
    n_pixels: Indices | None = None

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


def read_label_layer(source: LabelSource, cube: Cube, seed: int) -> LabelLayer:
    read = _from_features if is_vector(source.source) else _from_raster
    return read(source, cube, seed)


def _require_few(n_patches: int) -> None:
    if n_patches > MAX_REVIEWED:
        raise HsiError(
            f"The labels have {n_patches:,} patches here, and the limit of a review is "
            f"{MAX_REVIEWED:,}: give a part of them."
        )


def _from_features(source: LabelSource, cube: Cube, seed: int) -> LabelLayer:
    import shapely

    grid = cube.grid
    frame = read_features(source.source, grid)
    parts = on_grid(frame, grid)
    classified = source.classified(parts)
    labels, stream, _ = labels_of_features(source, classified, grid)
    has_fid = "fid" in frame.columns or frame.attrs.get("key", "fid") == "fid"
    frame = exploded(frame)
    classes = np.full(len(frame), -1)
    classes[classified.table.index] = classified.classes
    shapes = parts["_shape"].to_numpy()
    zones = Zones(shapes, parts.index.to_numpy())
    held = Reference(labels)

    def pairs_in(strip: Box) -> Pairs:
        rows, offsets = zones.pixels_in(strip)
        positions = offsets + strip.row * strip.width
        found = stream.places(strip).ravel()[offsets] if stream else held.at(positions)
        return Pairs(rows, positions, is_labelled=(found >= 0) & (found == classes[rows]))

    if stream:
        pairs, n_pixels = thinned_pairs(pairs_in, len(frame), cube, seed)
        labels = _labels_at(stream, pairs)
    else:
        pairs, n_pixels = Pairs.joined([pairs_in(strip) for strip in strips(grid)]), None
    members = pairs.subset(pairs.is_labelled)
    _require_few(len(np.unique(members.rows)))
    return LabelLayer(
        labels,
        frame,
        class_field(parts.columns, source.field),
        members.rows,
        members.positions,
        visited=union([pairs.positions, labels.positions]),
        of_polygons=bool((shapely.get_dimensions(shapes) == 2).any()),
        key="fid" if has_fid else "place",
        n_pixels=n_pixels,
    )


def _labels_at(stream: LabelStream, pairs: Pairs) -> Labels:
    kept = union([pairs.positions])

    def is_kept(positions: Indices, _: Places) -> Mask:
        return np.append(kept, -1)[np.searchsorted(kept, positions)] == positions

    return drawn_from(stream, is_kept)


class _Patches(NamedTuple):
    """Of a raster of labels."""

    labels: Labels
    rows: Indices  # the patch of each of those
    classes: Indices  # of each patch
    image: NDArray[np.int16]  # the patch of every pixel, or −1
    corner: Indices  # the row and the column at which that starts
    n_pixels: Indices | None = None


def _from_raster(source: LabelSource, cube: Cube, seed: int) -> LabelLayer:
    reference = read_reference(source, cube.grid, counts_outside=False)
    if reference.stream:
        patches = _thinned_patches(reference.stream, cube, seed)
    else:
        patches = _held_patches(reference.labels, cube.grid)
    labels, legend = patches.labels, patches.labels.legend
    values = np.array(legend.names, object) if labels.is_text else np.array(legend.ids, np.int32)
    frame = on_ground(_outlines(patches), cube.grid, {"class": values[patches.classes]})
    return LabelLayer(
        labels,
        frame,
        "class",
        patches.rows,
        labels.positions,
        visited=labels.positions,
        of_polygons=False,
        n_pixels=patches.n_pixels,
    )


def _held_patches(labels: Labels, grid: Grid) -> _Patches:
    coordinates = coordinates_of(labels.positions, grid.width)
    rows = find_patches(coordinates, labels.classes)
    _, firsts = np.unique(rows, return_index=True)
    _require_few(len(firsts))
    corner = coordinates.min(axis=0)
    image = np.full(coordinates.max(axis=0) - corner + 1, -1, np.int16)
    image[tuple((coordinates - corner).T)] = rows
    return _Patches(labels, rows, labels.classes[firsts], image, corner)


def _thinned_patches(stream: LabelStream, cube: Cube, seed: int) -> _Patches:
    found = stream.patches(positions=np.empty(0, np.int64))
    firsts, of_pieces = np.unique(found.of_pieces, return_inverse=True)
    _require_few(len(firsts))
    rows_in = stream.painted(found, of_pieces, unlabelled=-1)
    image = np.empty(cube.shape, np.int16)
    classes = np.empty(len(firsts), np.int64)

    def paint(strip: Box) -> None:
        rows = image[strip.row : strip.row + strip.height] = rows_in(strip)
        classes[rows[rows >= 0]] = stream.places(strip)[rows >= 0]

    def pairs_in(strip: Box) -> Pairs:
        rows = image[strip.row : strip.row + strip.height].ravel()
        offsets = np.flatnonzero(rows >= 0)
        positions = offsets + strip.row * strip.width
        return Pairs(rows[offsets].astype(np.int64), positions, np.ones(len(offsets), bool))

    list(on_strips(paint, cube.grid))
    pairs, n_pixels = thinned_pairs(pairs_in, len(firsts), cube, seed)
    corner = np.zeros(2, np.int64)
    return _Patches(_labels_at(stream, pairs), pairs.rows, classes, image, corner, n_pixels)


def _outlines(patches: _Patches) -> Any:
    """A multipolygon for each patch, in pixel coordinates."""
    import shapely

    from ..numerics.outlines import Areas

    origin = patches.corner[::-1]
    batches = list(Areas(patches.image).outlines())
    pieces = np.concatenate([one.polygons(lambda points: points + origin) for one in batches])
    owners = np.concatenate([one.classes for one in batches])
    order = np.argsort(owners, kind="stable")
    return shapely.multipolygons(pieces[order], indices=owners[order])
