"""Reference labels: the labelled pixels of a map's grid, and what else a score must know."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..core.arrays import Indices, Mask, Vector
from ..core.legend import Legend
from ..core.patches import is_wall_to_wall
from ..core.targets import Labels, coordinates_of
from .grid import Grid
from .label_background import background_values
from .label_rasters import count_outside, open_label_raster
from .label_stream import LabelStream, stream_of_features, stream_of_raster
from .labels import NOT_FIELDS, Classified, LabelSource, warn_of_contested
from .overlay import Overlay
from .sample_design import DESIGN_FIELD, CarriedDesign, read_design
from .training import TrainingRecord
from .vector_files import is_vector
from .vectors import OFF_GRID, read_geometries

MIN_SAMPLED = 20_000  # mapped pixels, for a sample to stand for a large reference


@dataclass(frozen=True)
class Reference:
    labels: Labels
    n_outside: int = 0  # points, and pixels of polygons or a raster, beyond the grid's edges
    n_contested: int = 0  # pixels under features of different classes
    n_blank: int = 0  # features with no class
    # From other columns of a vector layer: for each, a name for every class of the legend.
    other_names: dict[str, list[str]] = field(default_factory=dict)
    points: Vector = field(default_factory=lambda: np.empty((0, 2)))  # exact rows and columns
    # From a split: the pixels whose patch also has pixels on the other side.
    shared: TrainingRecord | None = None
    # From hsi:samplepoints. With `design`, each point is a label, even where two share a pixel.
    has_design: bool = False
    design: CarriedDesign | None = None  # of the labels, and then of the points outside
    stream: LabelStream | None = None  # where there are too many, of which `labels` is a sample
    is_narrowed: bool = False  # that sample, to the pixels that are mapped

    def lattice(self, grid: Grid) -> Indices:
        """The coordinates of `labels`, such that those of one patch touch."""
        step = self.stream.step if self.stream else 1
        return coordinates_of(self.labels.positions, grid.width) // step

    def is_wall_to_wall(self, grid: Grid) -> bool:
        if self.stream:  # a sample would step over the paths between fields
            return self.stream.is_wall_to_wall
        return is_wall_to_wall(self.lattice(grid), self.labels.classes)

    def at(self, positions: Indices) -> Indices:
        """The places in the legend at some positions, or −1."""
        if self.stream:
            return self.stream.at(positions)
        labels = self.labels
        nearest = np.minimum(np.searchsorted(labels.positions, positions), len(labels) - 1)
        return np.where(labels.positions[nearest] == positions, labels.classes[nearest], -1)

    def sampled_on(self, maps: Sequence[Overlay], n_mapped: int) -> "Reference | None":
        """With its sample drawn anew where maps on its grid have data, if too little of it has."""
        stream = self.stream
        if not stream or self.is_narrowed or n_mapped >= MIN_SAMPLED:
            return None
        closer = stream.within(lambda box: ~np.any([one.read(box).mask for one in maps], axis=0))
        if not len(closer.sample):
            return None
        stream = replace(stream, sample=closer.sample, step=closer.step)
        return replace(self, labels=closer.sample, stream=stream, is_narrowed=True)

    def relabelled(self, legend: Legend, targets: Indices) -> "Reference":
        """With each class's place in another legend."""
        labels = replace(self.labels, classes=targets[self.labels.classes], legend=legend)
        stream = self.stream and self.stream.relabelled(labels, targets)
        return replace(self, labels=labels, stream=stream, other_names={})

    def is_point(self, grid: Grid) -> Mask:
        """Which labelled pixels come from points."""
        return np.isin(self.labels.positions, grid.positions_at(*self.points.T))

    def exact_places(self, grid: Grid) -> tuple[Vector, Vector]:
        """The fractional row and column of each labelled pixel: of its point, or of its centre."""
        positions = self.labels.positions
        places = np.column_stack(np.divmod(positions, grid.width)) + 0.5
        under_points: Indices = grid.positions_at(*self.points.T)
        _, ours, theirs = np.intersect1d(positions, under_points, return_indices=True)
        places[ours] = self.points[theirs]
        return places[:, 0], places[:, 1]


def read_reference(
    source: LabelSource, grid: Grid, use_design: bool = False, counts_outside: bool = True
) -> Reference:
    if not is_vector(source.source):
        raster = open_label_raster(source.source, grid)
        background = background_values(raster, source.zero_is_class)
        shared = raster.tags.shared
        stream = stream_of_raster(raster, background)
        labels = source.from_raster(raster, background, stream.sample if stream else None)
        return Reference(
            labels,
            stream=stream and replace(stream, sample=labels),
            n_outside=count_outside(raster, background) if counts_outside else 0,
            shared=TrainingRecord.from_text(shared) if shared else None,
        )
    import shapely

    table = read_geometries(source.source, grid)
    classified = source.classified(table)
    has_design = DESIGN_FIELD in table and bool(table[DESIGN_FIELD].notna().any())
    if has_design and use_design:
        return _read_sample(source, table, classified, grid)
    n_blank = table["_feature"].nunique() - classified.table["_feature"].nunique()
    labels, stream, n_contested = labels_of_features(source, classified, grid)
    shapes = classified.table["_shape"].to_numpy()
    points = shapely.get_coordinates(shapes[shapely.get_dimensions(shapes) == 0])[:, ::-1]
    other_names = _other_names(classified.table, classified.classes)
    return Reference(
        labels,
        n_outside=_count_outside(shapes, grid) if counts_outside else 0,
        n_contested=n_contested,
        n_blank=n_blank,
        other_names=other_names,
        points=points,
        has_design=has_design,
        stream=stream,
    )


def labels_of_features(
    source: LabelSource, classified: Classified, grid: Grid
) -> tuple[Labels, LabelStream | None, int]:
    """With a stream if they are a sample, and the number of pixels that classes contest."""
    stream, n_contested = stream_of_features(classified, grid)
    if not stream:
        labels, n_contested = source.from_classified(classified, grid)
        return labels, None, n_contested
    warn_of_contested(n_contested)
    labels = source.finished(stream.sample)
    return labels, replace(stream, sample=labels), n_contested


def _read_sample(source: LabelSource, table: Any, answered: Classified, grid: Grid) -> Reference:
    import shapely

    centres = shapely.centroid(answered.table["_shape"].to_numpy())  # it may have been buffered
    points = shapely.get_coordinates(centres)[:, ::-1]
    positions = grid.positions_at(*points.T)
    order = np.lexsort((positions, positions < 0))
    inside = order[positions[order] >= 0]
    labels = Labels(positions[inside], answered.classes[inside], answered.legend, answered.is_text)
    design = read_design(table[DESIGN_FIELD], answered.table[DESIGN_FIELD].iloc[order])
    return Reference(
        source.finished(labels),
        n_outside=len(order) - len(inside),
        n_blank=max(design.n_drawn - len(order), 0),
        other_names=_other_names(answered.table, answered.classes),
        points=points,
        has_design=True,
        design=design,
    )


def _count_outside(shapes: Any, grid: Grid) -> int:
    import shapely

    frame = shapely.box(0, 0, grid.width, grid.height)
    leaving = shapes[~shapely.covers(frame, shapes)]
    areas = shapely.area(shapely.difference(leaving, frame))
    areas[shapely.bounds(leaving)[:, 0] <= OFF_GRID] = 0  # it has no area in this CRS
    is_wholly_outside = shapely.disjoint(leaving, frame)
    return int(np.maximum(np.rint(areas), is_wholly_outside).sum())


def _other_names(table: Any, classes: Indices) -> dict[str, list[str]]:
    """The text columns that have one value for each class."""
    found = {}
    for name in table.select_dtypes(["object", "string", "category"]).columns:
        if name in NOT_FIELDS:
            continue
        by_class = table[name].astype("string").fillna("").str.strip().groupby(classes)
        if (by_class.nunique() == 1).all():
            found[name] = by_class.first().tolist()
    return found
