"""What a classifier learns from: labelled pixels, or a library."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..core.errors import HsiError
from ..core.library import Library
from ..core.stage import Stage
from ..core.targets import Examples, Labels
from ..declaring.common import LabelOptions
from ..io.class_numbers import require_classes
from ..io.label_samples import read_for_learning
from ..io.labels import LabelSource
from ..io.libraries.reading import is_library_file, read_library
from ..io.model_file import Model
from .inputs import Input, training_examples
from .libraries import library_for

T = TypeVar("T")
N_MIXTURES = 4000  # for the learners that need many examples


@dataclass(frozen=True)
class TrainingSet:
    source: Input  # on the bands that a library has too
    examples: Examples[Labels]
    labels: Labels  # all of them, where the examples are a sample
    library: Library | None = None

    def model(self, stages: tuple[Stage, ...]) -> Model:
        if not self.library:
            return self.source.trained_model(stages, self.examples, self.labels)
        return Model(self.source.then(*stages), self.labels.legend, None, self.labels.is_text)


def training_set(
    source: Input, file: Any, options: LabelOptions, seed: int, needs_many: bool = True
) -> TrainingSet:
    def from_labels() -> TrainingSet:
        labels = read_for_learning(LabelSource(file, **options), source.cube.grid, source.scene)
        return TrainingSet(source, training_examples(source, labels, seed), labels)

    return unless_library(file, from_labels) or _from_library(
        source, file, options, seed, needs_many
    )


def _from_library(
    source: Input, file: Any, options: LabelOptions, seed: int, needs_many: bool
) -> TrainingSet:
    field = options.get("field")
    source, library = library_for(source, file, field)
    if field and not (library.is_text or options.get("numbers_are_classes")):
        ids = np.array(library.legend.ids)[library.classes]
        require_classes(ids, f"The field “{field}”", field)
    if len(library.legend) < 2:
        raise HsiError("The library has a single class: check FIELD, or use hsi:match.")
    spectra, classes = library.spectra, library.classes
    if needs_many:
        from ..materials.mixtures import draw_mixtures

        mixed, fractions = draw_mixtures(library, N_MIXTURES, seed)
        spectra = np.concatenate([spectra, mixed])
        classes = np.concatenate([classes, fractions.argmax(axis=1)])
    positions = np.arange(len(spectra))
    labels = Labels(positions, classes, library.legend, library.is_text)
    in_a_row = np.column_stack([np.zeros_like(positions), positions])
    examples = Examples(labels, spectra, coordinates=in_a_row, patches=positions)
    return TrainingSet(source, examples, labels, library)


def unless_library(file: Any, read_labels: Callable[[], T]) -> T | None:
    """A table or a layer that has both places on the cube and spectra counts as labels."""
    if is_library_file(file):
        return None
    try:
        return read_labels()
    except HsiError:
        if _holds_spectra(file):
            return None
        raise


def _holds_spectra(file: Any) -> bool:
    with suppress(HsiError):
        return bool(read_library(file))
    return False
