"""K nearest neighbours, with k chosen by cross-validation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..core.arrays import Indices, Pixels
from ..core.errors import HsiError
from ..core.executor import on_threads
from ..core.stage import Classifier
from ..numerics.neighbours import NeighbourIndex

CANDIDATES = (1, 3, 5, 7, 9, 11, 15, 21, 31, 45)
MAX_VALIDATED = 5000  # pixels of one fold; more would not change the choice


@dataclass(frozen=True)
class Knn(Classifier):
    kind = "knn"
    pixels: Pixels
    classes: Indices
    class_count: int
    neighbors: int

    @property
    def width(self) -> int:
        return self.class_count

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex(self.pixels)

    def probabilities(self, pixels: Pixels) -> Pixels:
        nearest, _ = self._index.nearest(pixels, self.neighbors)
        votes = _votes(self.classes[nearest], self.class_count)
        return votes.astype(np.float32) / np.float32(self.neighbors)


def _votes(classes: Indices, class_count: int) -> np.ndarray[Any, Any]:
    cells = classes + class_count * np.arange(len(classes))[:, None]
    return np.bincount(cells.ravel(), minlength=len(classes) * class_count).reshape(-1, class_count)


def fit_knn(
    pixels: Pixels, classes: Indices, class_count: int, neighbors: int, folds: Indices
) -> tuple[Knn, dict[int, float]]:
    """The classifier, and the cross-validated accuracy of each k tried (if `neighbors` is 0)."""
    if neighbors > len(pixels):
        raise HsiError(f"NEIGHBORS is {neighbors}, but only {len(pixels)} pixels are labelled.")
    scores = {} if neighbors else _cross_validate(pixels, classes, class_count, folds)
    best = neighbors or max(scores, key=scores.__getitem__)
    return Knn(pixels, classes, class_count, best), scores


def _cross_validate(
    pixels: Pixels, classes: Indices, class_count: int, folds: Indices
) -> dict[int, float]:
    fewest = len(folds) - np.bincount(folds).max()
    candidates = [k for k in CANDIDATES if k <= fewest]

    def hits(fold: int) -> np.ndarray[Any, Any]:
        known, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        held = held[:: -(-len(held) // MAX_VALIDATED)]
        nearest, _ = NeighbourIndex(pixels[known]).nearest(pixels[held], candidates[-1])
        voters = classes[known][nearest]
        guesses = [_votes(voters[:, :k], class_count).argmax(axis=1) for k in candidates]
        return np.equal(guesses, classes[held])

    accuracies = np.hstack(list(on_threads(hits, np.unique(folds).tolist()))).mean(axis=1)
    return dict(zip(candidates, accuracies.tolist(), strict=True))
