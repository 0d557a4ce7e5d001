"""Brings a map and reference labels together, and finds what the map was trained on."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from ..assessment.matching import UNMATCHED
from ..core.arrays import Indices, Mask
from ..core.errors import HsiError
from ..core.legend import Legend
from ..core.patches import find_patches
from ..core.pixel_set import PixelSet
from ..core.runtime import log
from ..core.targets import Labels
from ..declaring import kinds
from ..declaring.types import LayerSource
from ..io.class_mapping import ClassMapping, read_mapping
from ..io.labels import LabelSource
from ..io.model_file import Model
from ..io.overlay import Overlay
from ..io.training import TrainingPixels
from ..io.validity.overlays import is_collar, may_be_collar
from .class_matching import MapClasses
from .map_reading import Reading, read_map
from .origin import Declared, classes_of_map, hits_on_own_labels, own_training, read_declared

TRAINING_HELP = (
    "For a map that has lost its record of training pixels, as after Sieve, or that another tool "
    "made."
)
TrainingInput = Annotated[
    LayerSource | Model | None, kinds.Training("The map's model or training labels", TRAINING_HELP)
]
MAPPING_HELP = (
    "Map classes and the reference classes that they stand for, by name or id: "
    "Oak=Forest; Pine=Forest; 3=Water."
)
Mapping = Annotated[ClassMapping | None, kinds.Pairs("Classes to pair", MAPPING_HELP)]

MAX_TRAINING_SAMPLE = 200_000  # training pixels at which the map is looked up
NEARLY_ALL = 0.9  # of a patch: on a resampled map, the rest is the tips of that training polygon
NEARLY_PERFECT = 0.95  # agreement with TRAINING that leaves no room to be better than elsewhere


@dataclass(frozen=True)
class Examined:
    """A map at some reference pixels."""

    raster: Overlay
    reading: Reading
    classes: MapClasses
    mapped: Indices  # at each reference pixel; −1 where it has no class
    trained: Mask  # which of those it is known or said to have been trained on
    sources: list[TrainingPixels]  # that say so
    training_sample: Indices  # ascending positions of its training pixels
    n_training: int
    has_own_record: bool  # or needs none, being clusters
    declared: Declared | None
    declared_fits: bool  # whether it has all of the map's classes, and pixels on the map
    declared_hits: Mask | None  # where the map agrees with declared labels

    def overlap(self, hits_on_trained: Mask, hits_elsewhere: Mask) -> str:
        """How well its training pixels are known: "known", "declared" or "unknown".

        Nothing proves that TRAINING made a map. But a map is better where it was trained than
        elsewhere, so TRAINING that it fits no better is not believed.
        """
        if self.has_own_record:
            return "known"
        if not (self.declared and self.declared_fits):
            return "unknown"
        hits = hits_on_trained if self.declared_hits is None else self.declared_hits
        if not (len(hits) and len(hits_elsewhere)):
            return "declared"
        agreement = hits.mean()
        standard_error = np.sqrt(agreement * (1 - agreement) / len(hits))
        is_better = agreement - standard_error > hits_elsewhere.mean()
        return "declared" if is_better or agreement >= NEARLY_PERFECT else "unknown"


def examine(
    raster: Overlay,
    positions: Indices,
    reference: Labels,
    coordinates: Indices,
    *,
    training: Any,
    like: LabelSource,
    mapping: ClassMapping | None,
    as_clusters: bool = False,
) -> Examined:
    """`positions` is where each reference pixel lies on the map's own grid, or −1 outside it."""
    own = own_training(raster)
    declared = None if training is None else read_declared(training, raster, like)
    sources = [own, declared.pixels] if declared else [own]
    training_pixels = PixelSet.union(source.on_map for source in sources)
    sample = training_pixels.sample(MAX_TRAINING_SAMPLE)
    wanted = [positions, sample]
    if declared and declared.labels:
        wanted.append(declared.labels.positions)
    reading = read_map(raster, wanted)

    known_ids = set() if reference.is_text or as_clusters else set(reference.legend.ids)
    known_ids |= {reading.legend.ids[at] for at in _mentioned(mapping, reading.legend)}
    if declared and not declared.has_text_classes:
        known_ids |= set(declared.legend.ids)
    needs_no_reference = as_clusters or bool(declared and declared.has_text_classes)
    reading = _without_collar(raster, reading, positions, known_ids, needs_no_reference)

    fits, hits = False, None
    was_named = reading.legend.is_named
    if declared:
        places = classes_of_map(declared, reading)
        is_on_map = declared.is_clusters or len(declared.pixels.on_map) > 0
        fits = is_on_map and bool((places != UNMATCHED).all())
        hits = hits_on_own_labels(declared, reading, places)
        if not was_named:
            reading = replace(reading, legend=_named(reading.legend, declared.legend, places))
    mapped = reading.at(positions)
    is_clusters = raster.tags.is_clusters or (was_named and reading.legend.is_named_as_clusters)
    has_own_record = own.speaks_for(positions[mapped >= 0]) or (
        is_clusters and not raster.tags.training
    )
    is_clusters |= bool(declared and declared.is_clusters and not raster.tags.training)
    return Examined(
        raster,
        reading,
        MapClasses(
            raster.title, reading.legend, is_clusters, _kind_of_ids(raster, reading, declared)
        ),
        mapped,
        trained=_trained(sources, positions, reference, coordinates),
        sources=sources,
        training_sample=sample,
        n_training=len(training_pixels),
        has_own_record=has_own_record,
        declared=declared,
        declared_fits=fits,
        declared_hits=hits,
    )


def _mentioned(mapping: ClassMapping | None, legend: Legend) -> list[int]:
    found = [legend.find(old) for old, new in read_mapping(mapping or "") if new]
    return [index for index in found if index is not None]


def _without_collar(
    raster: Overlay, reading: Reading, positions: Indices, known_ids: set[int], strict: bool
) -> Reading:
    """`strict` is for maps whose ids are arbitrary: there, a value with references is a class."""
    if raster.tags.training or raster.tags.is_clusters:
        return reading  # our own maps declare their nodata
    for index in reversed(range(len(reading.legend))):
        value = reading.legend.ids[index]
        if value in known_ids or not may_be_collar(value, reading.legend.names[index]):
            continue
        has_references = bool((reading.at(positions) == index).any())
        if not (strict and has_references) and is_collar(reading.picture, index, has_references):
            log.info("The value %d around the edge of %s is taken for nodata.", value, raster.title)
            reading = reading.without(index)
    return reading


def _named(legend: Legend, declared: Legend, places: Indices) -> Legend:
    matched = [(value, at) for value, at in zip(legend.ids, places, strict=True) if at != UNMATCHED]
    names = {value: declared.names[at] for value, at in matched if declared.is_named}
    colours = {value: declared.colours[at] for value, at in matched}
    return Legend.of(legend.ids, names, colours)


def _kind_of_ids(raster: Overlay, reading: Reading, declared: Declared | None) -> str:
    tags = raster.tags
    if tags.has_text_classes or (declared and declared.has_text_classes and not declared.labels):
        return "text"
    if tags.training and not tags.grid:  # from version 0.1, whose maps do not say
        return "text" if reading.legend.is_alphabetical else "own"
    if tags.training or (declared and not (declared.has_text_classes or declared.is_clusters)):
        return "own"
    return "unknown"


def _trained(
    sources: list[TrainingPixels], positions: Indices, reference: Labels, coordinates: Indices
) -> Mask:
    inside = positions >= 0
    trained = np.zeros(len(positions), bool)
    for source in sources:
        trained[inside] |= source.covers(positions[inside])
    if trained.any() and not all(source.is_exact for source in sources):
        patches = find_patches(coordinates, reference.classes)
        shares = np.bincount(patches, trained) / np.bincount(patches)
        trained |= (shares >= NEARLY_ALL)[patches]
    return trained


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
