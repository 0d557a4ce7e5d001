"""Brings a map and reference labels together, leaving out what the map was trained on."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from ..assessment.confusion import cross_table
from ..assessment.matching import match_clusters
from ..core.arrays import Indices, Mask, Vector
from ..core.colours import complete_colours
from ..core.errors import HsiError
from ..core.legend import Legend, name_key
from ..core.runtime import log, progress
from ..core.targets import Labels
from ..declaring import kinds
from ..declaring.types import LayerSource
from ..io.areas import pixel_hectares
from ..io.class_map import class_values, read_boxes
from ..io.class_table import read_class_table
from ..io.labels import LabelSource
from ..io.model_file import Model
from ..io.overlay import Overlay
from ..io.training import TrainingRecord
from ..reports.thumbnail import Thumbnail
from .models import load_model

TrainingInput = Annotated[
    LayerSource | Model | None,
    kinds.Training(
        "Model or training labels",
        "For a map that has lost its record of training pixels, as after Sieve, or that another "
        "tool made.",
    ),
]
NO_CLASS = np.iinfo(np.int64).min
UNKNOWN_OVERLAP = (
    "The overlap with training pixels is unknown, so this score may be too high: "
    "give the model or its training labels as TRAINING."
)


@dataclass(frozen=True)
class Origin:
    """What is known of how a map was made."""

    records: list[TrainingRecord]  # of training pixels that can be found on its grid
    legend: Legend | None  # from TRAINING
    is_clusters: bool


def origin_of(
    raster: Overlay, training: LayerSource | Model | None, reference: LabelSource
) -> Origin:
    """From the map's own tags, and from TRAINING: a model, or the training labels."""
    text, is_clusters = raster.tags.training, raster.tags.is_clusters
    records, legend = [TrainingRecord.from_text(text)] if text else [], None
    if isinstance(training, Model) or (isinstance(training, str | Path) and _is_model(training)):
        model = load_model(training)
        if not (legend := model.legend):
            raise HsiError(
                "TRAINING is a model of features: give the classifier's model, or its labels."
            )
        records += [model.training] if model.training else []
        is_clusters |= not records
    elif training is not None:
        labels = LabelSource(training, reference.field, reference.zero_is_class).read(raster.grid)
        records.append(TrainingRecord(raster.grid, labels.positions, None))
        legend = labels.legend
    scene = raster.tags.scene
    return Origin(
        [one for one in records if one.is_comparable(raster.grid, scene)], legend, is_clusters
    )


def _is_model(path: str | Path) -> bool:
    return Path(path).suffix == ".hsimodel" or zipfile.is_zipfile(path)


def trained_on(raster: Overlay, origin: Origin, positions: Indices) -> Mask | None:
    """Which of some pixels the map's model was trained on. None where that is unknown."""
    if not origin.records:
        return np.zeros(len(positions), bool) if origin.is_clusters else None
    return np.logical_or.reduce([one.covers(raster.grid, positions) for one in origin.records])


@dataclass(frozen=True)
class Reading:
    """A whole map, read once. Classes are places in its legend, and −1 is nodata."""

    legend: Legend
    classes: Indices  # at the reference pixels
    areas: Vector  # of each class: in hectares, or in pixels where the map has no CRS
    in_hectares: bool
    picture: Indices


def read_map(raster: Overlay, positions: Indices, origin: Origin) -> Reading:
    hectares, thumbnail = pixel_hectares(raster.grid), Thumbnail(raster.grid.shape)
    values, areas, seen = np.empty(len(positions), np.int64), dict[int, float](), set[int]()
    for box, block in read_boxes(raster):
        ids = np.full(block.shape, NO_CLASS)
        ids[~block.mask] = present = class_values(block.data[~block.mask], raster.title, seen)
        known = sorted(seen)
        weights = hectares(box)[~block.mask] if hectares else None
        sums = np.bincount(np.searchsorted(known, present), weights, len(known))
        areas = {value: areas.get(value, 0) + area for value, area in zip(known, sums, strict=True)}
        start = box.row * box.width
        here = slice(*np.searchsorted(positions, [start, start + ids.size]))
        values[here] = ids.flat[positions[here] - start]
        thumbnail.add(box, ids)
        progress((box.row + box.height) / raster.grid.height)
    names, colours = read_class_table(raster.name)
    if origin.legend and not Legend.of(areas, names).is_named:
        names = dict(zip(origin.legend.ids, origin.legend.names, strict=True))
        colours = dict(zip(origin.legend.ids, origin.legend.colours, strict=True))

    def places(ids: Indices) -> Indices:
        return np.where(ids == NO_CLASS, -1, np.searchsorted(list(areas), ids))

    legend = Legend.of(areas, names, colours)
    return Reading(
        legend,
        places(values),
        np.array(list(areas.values()), float),
        bool(hectares),
        places(thumbnail.values),
    )


@dataclass(frozen=True)
class Matching:
    legend: Legend  # the reference's classes, then those that only the map has
    targets: Indices  # for each of the map's classes, its place in that legend
    how: str
    reference_count: int  # how many of the legend's classes are the reference's


def match_classes(reading: Reading, reference: Labels, mapped: Indices, method: str) -> Matching:
    """`mapped` is the map's class at each reference pixel."""
    ours, theirs = reading.legend, reference.legend
    if method != "none":
        table = cross_table(mapped, reference.classes, (len(ours), len(theirs)))
        targets = match_clusters(table, method).tolist()
        how = "one to one" if method == "onetoone" else "each to its commonest class"
    else:
        targets, how = _match_by_name_or_id(ours, reference)
    ids, names, colours = list(theirs.ids), list(theirs.names), dict(enumerate(theirs.colours))
    if method == "none":  # the report should look like the map
        colours = {at: colour for at, colour in colours.items() if colour not in ours.colours}
    for index, target in enumerate(targets):
        if target < 0:
            targets[index] = len(ids)
            ids.append(ours.ids[index] if ours.ids[index] not in ids else max(ids + ours.ids) + 1)
            names.append(ours.names[index])
        if method == "none":
            colours[targets[index]] = ours.colours[index]
            if not theirs.is_named:
                names[targets[index]] = ours.names[index]
    legend = Legend(
        ids, names, complete_colours(names, [colours.get(at) for at in range(len(ids))])
    )
    return Matching(legend, np.array(targets, np.int64), how, len(theirs))


def _match_by_name_or_id(ours: Legend, reference: Labels) -> tuple[list[int], str]:
    theirs = reference.legend
    if ours.is_named and theirs.is_named:
        by_name = {name_key(name): index for index, name in enumerate(theirs.names)}
        # Two classes may share a name, and are then told apart by their ids.
        by_both = {(name_key(name), theirs.ids[at]): at for at, name in enumerate(theirs.names)}
        keys = zip(map(name_key, ours.names), ours.ids, strict=True)
        targets = [by_both.get(key, by_name.get(key[0], -1)) for key in keys]
        if max(targets) >= 0:
            return targets, "by name"
        if reference.is_text:
            raise HsiError(
                f"The map's classes ({', '.join(ours.names[:4])}) and the labels' "
                f"({', '.join(theirs.names[:4])}) have no name in common: check FIELD or, for "
                "a map of clusters, set MATCH."
            )
        log.warning("The map and the labels have no class name in common, so ids are matched.")
    if reference.is_text:
        raise HsiError(
            "The labels are text, but the map has no class names: give its model or its "
            "training labels as TRAINING, or choose a FIELD with the map's class numbers."
        )
    by_id = {value: index for index, value in enumerate(theirs.ids)}
    return [by_id.get(value, -1) for value in ours.ids], "by id"


def require_pixels(on_data: Mask, usable: Mask) -> None:
    if not on_data.any():
        raise HsiError(
            "Every reference pixel lies where the map is nodata: give labels on the mapped area."
        )
    if not usable.any():
        raise HsiError(
            "Every reference pixel was used for training, so none is left for an honest score: "
            "divide the labels with hsi:splitlabels, train on TRAIN and assess on TEST."
        )
