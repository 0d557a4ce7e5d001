"""Kernel ridge regression on class indicators: a least-squares SVM.

It is as accurate as an SVM, its cross-validation has a closed form, and it predicts by two matrix
products.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, cho_factor, cho_solve, lapack

from ..core.arrays import Indices, Pixels
from ..core.executor import slices
from ..core.stage import Classifier
from ..numerics.distances import squared_distances
from .softmax import softmax

MIN_LANDMARKS, MAX_LANDMARKS = 2000, 3000  # between them, a third of the pixels
BATCH_VALUES = 150_000  # kernel values that stay in the processor's cache


class Setting(NamedTuple):
    gaussian: bool  # exp(−d²), or else Laplace's exp(−d)
    narrowness: float  # the factor on squared distances, whose median is 1
    ridge: float


def kernel_of(squares: Pixels, gaussian: bool) -> Pixels:
    """Overwrites the scaled squared distances."""
    if not gaussian:
        np.sqrt(np.abs(squares, out=squares), out=squares)
    # Clipped, because tinier kernel values are very slow to compute with.
    return np.exp(np.maximum(np.negative(squares, out=squares), -40, out=squares), out=squares)


@dataclass(frozen=True)
class KernelRidge(Classifier):
    kind = "kernel_ridge"
    stored_fields = {
        "centre": "centre",
        "scale": "scale",
        "gaussian": "gaussian",
        "landmarks": "landmarks",
        "weights": "weights",
        "bias": "bias",
        "sharpness": "sharpness",
    }

    centre: Pixels
    scale: float  # distances are between (pixels − centre) × scale and the landmarks
    gaussian: bool
    landmarks: Pixels
    weights: Pixels  # landmarks × classes
    bias: Pixels
    sharpness: float  # turns scores into probabilities

    @property
    def n_outputs(self) -> int:
        return len(self.bias)

    @cached_property
    def _factors(self) -> Pixels:
        """Times (x, |x|², 1), this is the squared distance from x to each landmark."""
        lengths = (self.landmarks**2).sum(axis=1)
        return np.column_stack([-2 * self.landmarks, np.ones_like(lengths), lengths]).T.copy()

    def similarities(self, pixels: Pixels, landmarks: slice = slice(None)) -> Pixels:
        points = (pixels - self.centre) * np.float32(self.scale)
        lengths = np.einsum("ij,ij->i", points, points)
        terms = np.column_stack([points, lengths, np.ones_like(lengths)])
        return kernel_of(terms @ self._factors[:, landmarks], self.gaussian)

    def scores(self, pixels: Pixels) -> Pixels:
        scores = np.tile(self.bias, (len(pixels), 1))
        for rows in slices(len(pixels), 384):
            for some in slices(len(self.landmarks), BATCH_VALUES // 384):
                scores[rows] += self.similarities(pixels[rows], some) @ self.weights[some]
        return scores

    def predict(self, pixels: Pixels) -> Indices:
        return self.scores(pixels).argmax(axis=1)

    def probabilities(self, pixels: Pixels) -> Pixels:
        return softmax(self.scores(pixels) * np.float32(self.sharpness))


def indicators(classes: Indices, n_classes: int) -> Pixels:
    return np.eye(n_classes, dtype=np.float32)[classes]


def margins(scores: Pixels, classes: Indices) -> Pixels:
    """By how much each pixel's own class leads the best other one."""
    rows, others = np.arange(len(classes)), scores.copy()
    others[rows, classes] = -np.inf
    return scores[rows, classes] - others.max(axis=1)


def typical_square(squares: Pixels) -> float:
    some = squares[:: len(squares) // 200 + 1].ravel()
    some = some[some > some.max() * 1e-6]
    return float(np.median(some)) if len(some) else 1.0


def fit_kernel_ridge(
    pixels: Pixels,
    classes: Indices,
    n_classes: int,
    setting: Setting,
    sharpness: float,
    seed: int,
) -> KernelRidge:
    """Exact for few pixels. Many are all fitted, but through a limited number of landmarks."""
    centre, targets = pixels.mean(axis=0), indicators(classes, n_classes)
    bias = targets.mean(axis=0)
    order = np.random.default_rng(seed).permutation(len(pixels))
    some = pixels[order[:500]] - centre
    scale = (setting.narrowness / typical_square(squared_distances(some, some))) ** 0.5

    def fitted(landmarks: Indices, rows: Indices) -> KernelRidge:
        points = (pixels[landmarks] - centre) * np.float32(scale)
        weights = np.empty((len(points), n_classes), np.float32)
        model = KernelRidge(centre, scale, setting.gaussian, points, weights, bias, sharpness)
        weights[:] = _solve(
            model, pixels[landmarks], pixels[rows], targets[rows] - bias, setting.ridge
        )
        return model

    count = min(max(len(order) // 3, MIN_LANDMARKS), MAX_LANDMARKS)
    if len(order) <= count:
        return fitted(order, order)
    # Half of the landmarks go where a first model does worst, as an SVM's support vectors do.
    first, rest = np.split(order, [count // 2])
    leads = margins(fitted(first, first).scores(pixels[rest]), classes[rest])
    return fitted(np.concatenate([first, rest[np.argsort(leads)[: len(first)]]]), order)


def _solve(
    model: KernelRidge, landmarks: Pixels, pixels: Pixels, targets: Pixels, ridge: float
) -> NDArray[Any]:
    own = model.similarities(landmarks)
    np.fill_diagonal(own, 1)
    if len(pixels) == len(landmarks):
        own.flat[:: len(own) + 1] += ridge
        return cho_solve(
            cho_factor(np.asarray(own, np.float64).T, overwrite_a=True, check_finite=False), targets
        )
    own.flat[:: len(own) + 1] += 1e-2  # landmarks may coincide
    normal, right = np.asfortranarray(own.T * np.float64(ridge)), np.zeros(model.weights.shape)
    for rows in slices(len(pixels), 1000):
        part = np.asarray(model.similarities(pixels[rows]), np.float64).T
        normal = blas.dsyrk(1.0, part, 1.0, normal, overwrite_c=True)
        right += part @ targets[rows]
    return cho_solve(cho_factor(normal, overwrite_a=True, check_finite=False), right)


def held_out_scores(
    squares: Pixels, targets: Pixels, setting: Setting, groups: list[Indices]
) -> Pixels:
    """Each pixel's scores from a model that never saw its group, all from one inverse.

    `groups` has an array of groups × members for each size of group.
    """
    system = kernel_of(squares * np.float32(setting.narrowness), setting.gaussian)
    np.fill_diagonal(system, 1 + setting.ridge)
    upper = np.triu(
        lapack.spotri(lapack.spotrf(system.T, overwrite_a=True)[0], overwrite_c=True)[0]
    )
    inverse = upper + np.triu(upper, 1).T
    weights, scores = inverse @ (targets - targets.mean(axis=0)), targets.copy()
    for members in groups:
        scores[members] -= np.linalg.solve(
            inverse[members[:, :, None], members[:, None]], weights[members]
        )
    return scores
