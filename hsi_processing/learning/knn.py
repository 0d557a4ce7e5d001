"""K nearest neighbours, with k chosen by cross-validation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from ..assessment.folds import spatial_folds
from ..core.arrays import Indices, Pixels
from ..core.errors import HsiError
from ..core.executor import on_threads
from ..core.stage import Classifier
from ..core.targets import Examples, Labels, Targets
from ..numerics.neighbours import NeighbourIndex
from .learner import Fit, Learner

CANDIDATES = (1, 3, 5, 7, 9, 11, 15, 21, 31, 45)
MAX_VALIDATED = 5000  # pixels of one fold; more would not change the choice


@dataclass(frozen=True)
class Knn(Classifier):
    kind = "knn"
    stored_fields = {
        "pixels": "pixels",
        "classes": "classes",
        "class_count": "n_classes",
        "neighbors": "neighbors",
    }

    pixels: Pixels
    classes: Indices
    n_classes: int
    neighbors: int

    @property
    def n_outputs(self) -> int:
        return self.n_classes

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex(self.pixels)

    def probabilities(self, pixels: Pixels) -> Pixels:
        nearest, _ = self._index.nearest(pixels, self.neighbors)
        votes = _votes(self.classes[nearest], self.n_classes)
        return votes.astype(np.float32) / np.float32(self.neighbors)


def _votes(classes: Indices, n_classes: int) -> np.ndarray[Any, Any]:
    cells = classes + n_classes * np.arange(len(classes))[:, None]
    return np.bincount(cells.ravel(), minlength=len(classes) * n_classes).reshape(-1, n_classes)


def fit_knn(
    pixels: Pixels, classes: Indices, n_classes: int, neighbors: int, folds: Indices
) -> tuple[Knn, dict[int, float]]:
    """The classifier, and the cross-validated accuracy of each k tried (if `neighbors` is 0)."""
    if neighbors > len(pixels):
        raise HsiError(f"NEIGHBORS is {neighbors}, but only {len(pixels)} pixels are labelled.")
    scores = {} if neighbors else _cross_validate(pixels, classes, n_classes, folds)
    best = neighbors or max(scores, key=scores.__getitem__)
    return Knn(pixels, classes, n_classes, best), scores


def _cross_validate(
    pixels: Pixels, classes: Indices, n_classes: int, folds: Indices
) -> dict[int, float]:
    fewest = len(folds) - np.bincount(folds).max()
    candidates = [k for k in CANDIDATES if k <= fewest]

    def hits(fold: int) -> np.ndarray[Any, Any]:
        known, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        held = held[:: -(-len(held) // MAX_VALIDATED)]
        nearest, _ = NeighbourIndex(pixels[known]).nearest(pixels[held], candidates[-1])
        voters = classes[known][nearest]
        guesses = [_votes(voters[:, :k], n_classes).argmax(axis=1) for k in candidates]
        return np.equal(guesses, classes[held])

    accuracies = np.hstack(list(on_threads(hits, np.unique(folds).tolist()))).mean(axis=1)
    return dict(zip(candidates, accuracies.tolist(), strict=True))


@dataclass(frozen=True)
class KnnFit(Fit):
    n_neighbors: int
    scores: dict[int, float]  # cross-validated, of each k that was tried


@dataclass(frozen=True, kw_only=True)
class KnnLearner(Learner[KnnFit]):
    n_neighbors: int = 0  # 0: by cross-validation

    def fit(self, examples: Examples[Targets]) -> KnnFit:
        labels = cast(Labels, examples.targets)
        folds = spatial_folds(examples.coordinates, labels.strata, self.seed)
        knn, scores = fit_knn(
            examples.pixels, labels.classes, labels.n_classes, self.n_neighbors, folds
        )
        return KnnFit(self.features, knn, knn.neighbors, scores)
