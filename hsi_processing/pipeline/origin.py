"""What is known of how a map was made: from its own tags, and from TRAINING."""

import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..assessment.confusion import cross_table
from ..assessment.matching import UNMATCHED, match_clusters
from ..core.arrays import Indices, Mask
from ..core.errors import HsiError
from ..core.legend import Legend
from ..core.sampling import stratified_subsample
from ..core.targets import Labels
from ..io.label_samples import read_for_learning
from ..io.labels import LabelSource
from ..io.model_file import Model
from ..io.overlay import Overlay
from ..io.tags import Tags
from ..io.training import TrainingPixels, TrainingRecord, records_in
from .map_reading import Reading
from .models import load_model

MAX_CHECKED = 50_000  # training labels at which the map is looked up
CLEAR_MAJORITY = 0.5  # of a class's training pixels, that must have one id for it to take the name


@dataclass(frozen=True)
class Declared:
    """A model or labels that the user says made the map."""

    title: str
    pixels: TrainingPixels
    legend: Legend
    is_clusters: bool = False
    has_text_classes: bool = False
    labels: Labels | None = None  # a sample of them; a model has none


def read_declared(training: Any, raster: Overlay, like: LabelSource) -> Declared:
    """Labels are read `like` the reference: from the same field."""
    title = title_of_training(training)
    scene = Tags(scene=raster.tags.scene)
    if is_model(training):
        model = load_model(training)
        if not model.legend:
            raise HsiError(
                "TRAINING is a model of features: give the classifier's model, or its labels."
            )
        pixels = TrainingPixels.find([model.training] if model.training else [], raster.grid, scene)
        return Declared(title, pixels, model.legend, not model.training, model.has_text_classes)
    labels = read_for_learning(replace(like, source=training, symbology=None), raster.grid)
    record = TrainingRecord(raster.grid, labels.pixels, scene=None)
    sample = stratified_subsample(labels.positions, labels.classes, MAX_CHECKED, seed=0)
    pixels = TrainingPixels.find([record], raster.grid, scene)
    return Declared(
        title, pixels, labels.legend, has_text_classes=labels.is_text, labels=labels.subset(sample)
    )


def title_of_training(training: Any) -> str:
    return Path(training).name if isinstance(training, str | Path) else "TRAINING"


def is_model(training: Any) -> bool:
    if not isinstance(training, str | Path):
        return isinstance(training, Model)
    path = Path(training)
    if path.suffix == ".hsimodel":
        return True
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "model.json" in archive.namelist()


def own_training(raster: Overlay) -> TrainingPixels:
    return TrainingPixels.find(records_in(raster.tags), raster.grid, raster.tags)


def classes_of_map(declared: Declared, reading: Reading) -> Indices:
    """For each class of a map, its place in the declared legend, or UNMATCHED.

    Text labels have no ids, and another tool may have numbered them in any order. So there, each id
    takes the class of the training pixels that it lies on, unless that is in doubt.
    """
    legend = reading.legend
    labels = declared.labels
    if not (labels and labels.is_text):
        places = {value: index for index, value in enumerate(declared.legend.ids)}
        return np.array([places.get(value, UNMATCHED) for value in legend.ids], np.int64)
    mapped = reading.at(labels.positions)
    on_data = mapped >= 0
    table = cross_table(mapped[on_data], labels.classes[on_data], (len(legend), labels.n_classes))
    matches = match_clusters(table, "onetoone")
    for index, match in enumerate(matches):
        is_our_numbering = legend.ids[index] == declared.legend.ids[match]
        is_clear = table[index, match] > CLEAR_MAJORITY * table[:, match].sum()
        if not (is_clear or is_our_numbering):
            matches[index] = UNMATCHED
    return matches


def hits_on_own_labels(declared: Declared, reading: Reading, places: Indices) -> Mask | None:
    """Where the map agrees with declared labels. `places` is from `classes_of_map`."""
    if not declared.labels:
        return None
    mapped = reading.at(declared.labels.positions)
    on_data = mapped >= 0
    return places[mapped[on_data]] == declared.labels.classes[on_data]
