"""K nearest neighbours, for classes and for values, with k chosen by cross-validation."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..assessment.folds import spatial_folds
from ..core.arrays import Indices, Pixels
from ..core.errors import HsiError
from ..core.executor import on_threads
from ..core.stage import Classifier, Regressor
from ..core.targets import Examples, Targets
from ..numerics.neighbours import NeighbourIndex
from .learner import Fit, Learner
from .tasks import Classification, Task, task_of

CANDIDATES = (1, 3, 5, 7, 9, 11, 15, 21, 31, 45)  # for k; odd, so that two classes cannot tie
MAX_VALIDATED = 5000  # pixels of one fold; more would not change the choice


@dataclass(frozen=True, kw_only=True)
class _Neighbours:
    pixels: Pixels  # the training pixels
    n_neighbors: int

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex(self.pixels)

    def nearest(self, pixels: Pixels) -> Indices:
        """The training pixels nearest to each pixel, nearest first: pixels × `n_neighbors`."""
        nearest, _ = self._index.nearest(pixels, self.n_neighbors)
        return nearest


@dataclass(frozen=True, kw_only=True)
class Knn(_Neighbours, Classifier):
    """Gives a pixel the commonest class among its nearest training pixels."""

    kind = "knn"
    stored_fields = {
        "pixels": "pixels",
        "classes": "classes",
        "class_count": "n_classes",
        "neighbors": "n_neighbors",
    }

    classes: Indices
    n_classes: int

    @property
    def n_outputs(self) -> int:
        return self.n_classes

    def probabilities(self, pixels: Pixels) -> Pixels:
        votes = self._votes(self.nearest(pixels))
        return votes.astype(np.float32) / np.float32(self.n_neighbors)

    def predict_from(self, nearest: Indices) -> Indices:
        return self._votes(nearest).argmax(axis=1)

    def _votes(self, nearest: Indices) -> Indices:
        """Counts each class among each pixel's neighbours: pixels × classes."""
        n_pixels = len(nearest)
        cells = self.classes[nearest] + self.n_classes * np.arange(n_pixels)[:, None]
        votes = np.bincount(cells.ravel(), minlength=n_pixels * self.n_classes)
        return votes.reshape(n_pixels, self.n_classes)


@dataclass(frozen=True, kw_only=True)
class KnnRegressor(_Neighbours, Regressor):
    """Gives a pixel the mean values of its nearest training pixels."""

    values: Pixels  # training pixels × quantities

    @property
    def n_outputs(self) -> int:
        return self.values.shape[1]

    def predict(self, pixels: Pixels) -> Pixels:
        return self.predict_from(self.nearest(pixels))

    def predict_from(self, nearest: Indices) -> Pixels:
        return self.values[nearest].mean(axis=1, dtype=np.float32)


@dataclass(frozen=True)
class KnnFit(Fit):
    n_neighbors: int
    scores: dict[int, float]  # the cross-validated accuracy, or R², of each k that was tried


@dataclass(frozen=True, kw_only=True)
class KnnLearner(Learner[KnnFit]):
    n_neighbors: int = 0  # 0: by cross-validation

    def fit(self, examples: Examples[Targets]) -> KnnFit:
        if self.n_neighbors > len(examples):
            raise HsiError(
                f"{self.n_neighbors} neighbours were asked for, but only {len(examples)} pixels "
                "are labelled."
            )
        task = task_of(examples.targets)
        n_neighbors = self.n_neighbors
        scores: dict[int, float] = {}
        if not n_neighbors:
            folds = spatial_folds(examples.coordinates, examples.targets.strata, self.seed)
            scores = _score_candidates(examples.pixels, task, folds)
            n_neighbors = max(scores, key=lambda k: scores[k], default=1)
        predictor = _predictor(examples.pixels, task, n_neighbors)
        return KnnFit(self.features, predictor, n_neighbors, scores)


def _predictor(pixels: Pixels, task: Task, n_neighbors: int) -> Knn | KnnRegressor:
    if isinstance(task, Classification):
        return Knn(
            pixels=pixels,
            n_neighbors=n_neighbors,
            classes=task.labels.classes,
            n_classes=task.labels.n_classes,
        )
    return KnnRegressor(pixels=pixels, n_neighbors=n_neighbors, values=task.values)


def _score_candidates(pixels: Pixels, task: Task, folds: Indices) -> dict[int, float]:
    """Cross-validates every k that the folds leave enough pixels for, with one search a fold."""
    fewest_train = len(folds) - np.bincount(folds).max()
    candidates = [k for k in CANDIDATES if k <= fewest_train]
    if not candidates:
        return {}

    def credits_in(fold: int) -> NDArray[Any]:
        """Candidates × the fold's pixels."""
        train = np.flatnonzero(folds != fold)
        validation = np.flatnonzero(folds == fold)
        validation = validation[:: math.ceil(len(validation) / MAX_VALIDATED)]
        predictor = _predictor(pixels[train], task.subset(train), max(candidates))
        nearest = predictor.nearest(pixels[validation])
        truth = task.subset(validation)
        return np.array([truth.credit(predictor.predict_from(nearest[:, :k])) for k in candidates])

    by_fold = list(on_threads(credits_in, np.unique(folds).tolist()))
    scores = np.hstack(by_fold).mean(axis=1)
    return dict(zip(candidates, scores.tolist(), strict=True))
