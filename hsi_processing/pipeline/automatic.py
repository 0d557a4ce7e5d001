"""Fits and cross-validates the one-step classifier."""

from dataclasses import dataclass, replace

import numpy as np

from ..assessment.folds import spatial_folds
from ..assessment.geometry import distances_to, places_of
from ..core.arrays import Indices
from ..core.runtime import log, phase
from ..core.sampling import thinned_by_class
from ..core.stage import Stage
from ..features.views import Bases, fit_bases
from ..learning.automatic import VIEWS, Choice, choose_classifier
from .source import Examples, Source

BUFFERS = (3, 2, 1, 0)  # pixels between a fold and its training pixels: the widest that can be had
MIN_KEPT = 0.5  # of the training pixels, which a buffer must leave
MAX_FOLD_PIXELS = 3000  # to train each fold on, for speed; it can only make the score lower


@dataclass(frozen=True)
class Learnt:
    bases: Bases
    stacked: Examples  # with the features of every view
    to_map: Indices  # places all over the scene
    choice: Choice

    @property
    def stages(self) -> list[Stage]:
        return [
            *self.bases.stages(self.bases.weights(self.choice.best.view)),
            self.choice.classifier,
        ]


def learn_automatically(source: Source, examples: Examples, seed: int) -> Learnt:
    positions = source.cube.sample.positions
    with phase(0, 0.25):
        bases = fit_bases(source.scene, positions)
    with phase(0.25, 0.6):
        scene = source.scene.through(*bases.stages(bases.stack(VIEWS)))
        stacked = replace(examples, pixels=scene.at(examples.labels.positions).pixels)
    to_map = places_of(positions, source.cube.shape[1])
    with phase(0.6, 0.9):
        choice = _choose(bases, stacked, to_map, seed)
    log.info("Chose %s.", choice.best.description)
    return Learnt(bases, stacked, to_map, choice)


def _choose(bases: Bases, stacked: Examples, to_map: Indices, seed: int) -> Choice:
    return choose_classifier(
        bases, stacked.pixels, stacked.classes, stacked.class_count, stacked.places, to_map, seed
    )


def cross_validate(learnt: Learnt, seed: int) -> tuple[Indices, int]:
    """Each training pixel's class by a classifier that was chosen and fitted without its fold,
    and the buffer that was kept around the folds."""
    bases, examples = learnt.bases, learnt.stacked
    folds = spatial_folds(examples.places, examples.classes, seed)
    numbers = np.unique(folds)
    gaps = np.array(
        [distances_to(examples.places[folds == fold], examples.places, np.inf) for fold in numbers]
    )
    buffer = next(
        b
        for b in BUFFERS
        if not b or (gaps > b).sum(axis=1).min() >= MIN_KEPT * (gaps > 0).sum(axis=1).min()
    )
    mapped = np.empty_like(examples.classes)
    for done, fold in enumerate(numbers):
        with phase(done / len(numbers), (done + 1) / len(numbers)):
            known = examples.only(gaps[done] > buffer)
            known = known.only(
                thinned_by_class(known.labels.positions, known.classes, MAX_FOLD_PIXELS, seed)
            )
            choice = _choose(bases, known, learnt.to_map, seed)
        held = bases.seen(examples.pixels[folds == fold], bases.stack(VIEWS), choice.best.view)
        mapped[folds == fold] = choice.classifier.predict(held)
    return mapped, buffer
