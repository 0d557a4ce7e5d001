"""Chooses a view and a kernel by cross-validation that is as hard as the map will be."""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from ..core.arrays import Indices, Pixels
from ..core.executor import on_threads
from ..core.sampling import stratified_subsample
from ..core.scene import Scene
from ..core.targets import Examples, Labels, Targets, coordinates_of
from ..features.smoothing import SCALES, SIDES
from ..features.views import Bases, Part, View, fit_bases
from ..numerics.distances import squared_distances
from .kernel_ridge import (
    KernelRidge,
    Setting,
    fit_kernel_ridge,
    held_out_scores,
    indicators,
    margins,
    typical_square,
)
from .learner import Fit, Learner
from .softmax import softmax

SPECTRUM = Part("pca", 0, 1, 0.5)
NEIGHBOURS = [Part("pca", len(SCALES) + side, 0.25, 0.5, 20) for side in range(len(SIDES))]
SHARP, SOFT, GAUSSIAN = Setting(False, 0.3, 0.01), Setting(False, 0.5, 0.3), Setting(True, 0.3, 0.1)


def _mnf(*weights: float) -> tuple[Part, ...]:
    return tuple(Part("mnf", scale, weight, 0.7) for scale, weight in enumerate(weights) if weight)


CANDIDATES = [
    (
        View("each pixel's principal components", (SPECTRUM,)),
        (GAUSSIAN, SOFT, Setting(True, 0.3, 0.01)),
    ),
    (View("each pixel's MNF components", _mnf(1)), (GAUSSIAN, SHARP)),
    (
        View("principal components, with those of the four neighbours", (SPECTRUM, *NEIGHBOURS)),
        (GAUSSIAN, SOFT),
    ),
    (
        View("principal components, with smoothed MNF components", (SPECTRUM, *_mnf(0, 0.7, 0, 1))),
        (SHARP,),
    ),
    (View("MNF components, smoothed at three scales", _mnf(0, 0.4, 1, 1.5)), (SHARP,)),
    (View("MNF components, smoothed widely", _mnf(0, 0, 0.3, 1)), (SHARP,)),
]
VIEWS = [view for view, _ in CANDIDATES]
MAX_COMPARED = 1500  # pixels on which the candidates are compared
MAX_FITTED = 20_000
SQUARE_SIZES = (1, 2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200)
MIN_LEARNABLE = 0.85  # the share of pixels whose class must also occur outside their square
# Where many pixels are wrong the comparison is noisy, and bolder candidates must win clearly.
HANDICAP = 0.15
SOFTNESS = 0.1  # of the margin: near misses and near hits count in part, which steadies the choice


class Trial(NamedTuple):
    view: View
    setting: Setting
    accuracy: float
    merit: float
    sharpness: float

    @property
    def description(self) -> str:
        kernel = "Gaussian" if self.setting.gaussian else "Laplace"
        return (
            f"{self.view.name}, and a {kernel} kernel classifier with a ridge of "
            f"{self.setting.ridge:g}"
        )


@dataclass(frozen=True)
class Choice:
    best: Trial
    trials: list[Trial]
    square: int  # the side of the squares that were held out
    classifier: KernelRidge


def choose_classifier(
    bases: Bases,
    stacked: Pixels,
    classes: Indices,
    n_classes: int,
    places: Indices,
    to_map: Indices,
    seed: int,
) -> Choice:
    """`stacked` has been through `bases.stack(VIEWS)`; `to_map` is places all over the scene."""
    stack, keys = bases.stack(VIEWS), places[:, 0] * 2**20 + places[:, 1]
    some = stratified_subsample(keys, classes, MAX_COMPARED, seed)
    square, groups = _matched_groups(places[some], classes[some], to_map)
    targets = indicators(classes[some], n_classes)

    def try_view(candidate: tuple[View, tuple[Setting, ...]]) -> list[Trial]:
        view, settings = candidate
        pixels = bases.seen(stacked[some], stack, view)
        pixels -= pixels.mean(axis=0)
        squares = squared_distances(pixels, pixels)
        squares /= typical_square(squares)
        return [
            _judged(
                view, setting, held_out_scores(squares, targets, setting, groups), classes[some]
            )
            for setting in settings
        ]

    trials = [trial for found in on_threads(try_view, CANDIDATES) for trial in found]
    best = max(trials, key=lambda trial: trial.merit)
    used = stratified_subsample(keys, classes, MAX_FITTED, seed)
    pixels = bases.seen(stacked[used], stack, best.view)
    return Choice(
        best,
        trials,
        square,
        fit_kernel_ridge(pixels, classes[used], n_classes, best.setting, best.sharpness, seed),
    )


def _judged(view: View, setting: Setting, scores: Pixels, classes: Indices) -> Trial:
    leads, rows = margins(scores, classes), np.arange(len(classes))

    def log_loss(sharpness: float) -> float:
        return float(-np.log(softmax(scores * sharpness)[rows, classes] + 1e-4).mean())

    sharpness = min(np.geomspace(2, 30, 12).tolist(), key=log_loss)
    accuracy, merit = float((leads > 0).mean()), float(np.tanh(leads / SOFTNESS).mean())
    if setting.ridge < GAUSSIAN.ridge or SPECTRUM not in view.parts:
        merit -= HANDICAP * (1 - accuracy)
    return Trial(view, setting, accuracy, merit, sharpness)


def _matched_groups(
    places: Indices, classes: Indices, to_map: Indices
) -> tuple[int, list[Indices]]:
    """Squares to hold out in turn, sized so that their pixels lie as far from the other training
    pixels as the scene's do: nearest-neighbour distance matching (Milà et al. 2022)."""
    ours, theirs = (
        np.asarray(part - places.mean(axis=0), np.float32)
        for part in (places, to_map[:: len(to_map) // 1000 + 1])
    )
    wanted, apart = (
        np.median(squared_distances(theirs, ours).min(axis=1)),
        squared_distances(ours, ours),
    )
    chosen, chosen_groups = 1, np.arange(len(places))
    for size in SQUARE_SIZES:
        groups = np.unique(places // size @ [2**31, 1], return_inverse=True)[1]
        pairs = np.unique(groups * (classes.max() + 1) + classes) % (classes.max() + 1)
        if size > 1 and (
            (np.bincount(pairs)[classes] > 1).mean() < MIN_LEARNABLE or groups.max() < 7
        ):
            break
        chosen, chosen_groups = size, groups
        if np.median(np.where(groups[:, None] == groups, np.inf, apart).min(axis=1)) >= wanted:
            break
    order = np.argsort(chosen_groups, kind="stable")
    sizes = np.bincount(chosen_groups)[chosen_groups[order]]
    return chosen, [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]


@dataclass(frozen=True)
class AutomaticFit(Fit):
    bases: Bases
    choice: Choice

    @property
    def description(self) -> str:
        return self.choice.best.description

    def predict(self, pixels: Pixels) -> Indices:
        return self.choice.classifier.predict(
            self.bases.seen(pixels, self.bases.stack(VIEWS), self.choice.best.view)
        )


@dataclass(frozen=True, kw_only=True)
class AutomaticLearner(Learner[AutomaticFit]):
    bases: Bases
    scene_coordinates: Indices  # of pixels all over the scene

    @staticmethod
    def for_scene(scene: Scene, sample_positions: Indices, seed: int) -> "AutomaticLearner":
        bases = fit_bases(scene, sample_positions)
        return AutomaticLearner(
            features=tuple(bases.stages(bases.stack(VIEWS))),
            seed=seed,
            bases=bases,
            scene_coordinates=coordinates_of(sample_positions, scene.shape[1]),
        )

    def fit(self, examples: Examples[Targets]) -> AutomaticFit:
        labels = cast(Labels, examples.targets)
        choice = choose_classifier(
            self.bases,
            examples.pixels,
            labels.classes,
            labels.n_classes,
            examples.coordinates,
            self.scene_coordinates,
            self.seed,
        )
        features = self.bases.stages(self.bases.weights(choice.best.view))
        return AutomaticFit(tuple(features), choice.classifier, self.bases, choice)
