"""Stages that are plain linear algebra. Normalizations, PCA and MNF are fitted into these."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.stage import Classifier, Indices, Pixels, Transform
from ..numerics.moments import Moments, divisor


@dataclass(frozen=True)
class Selection(Transform):
    """Some of the features, in a given order."""

    kind = "selection"
    features: Indices

    @property
    def width(self) -> int:
        return len(self.features)

    def transform(self, pixels: Pixels) -> Pixels:
        return pixels[:, self.features]


@dataclass(frozen=True)
class Projection(Transform):
    """(pixels − centre) @ axes."""

    kind = "projection"
    method: str  # what fitted it, such as "pca"
    centre: Pixels
    axes: Pixels  # bands × components

    @property
    def width(self) -> int:
        return self.axes.shape[1]

    def transform(self, pixels: Pixels) -> Pixels:
        return (pixels - self.centre) @ self.axes

    def feature_names(self) -> list[str]:
        prefix = {"pca": "PC", "mnf": "MNF"}.get(self.method, self.method.capitalize())
        return [f"{prefix} {number}" for number in range(1, self.width + 1)]


@dataclass(frozen=True)
class Softmax(Classifier):
    """Picks the highest of one score per class."""

    kind = "softmax"
    class_count: int
    sharpness: float

    @property
    def width(self) -> int:
        return self.class_count

    def predict(self, pixels: Pixels) -> Indices:
        return pixels.argmax(axis=1)

    def probabilities(self, pixels: Pixels) -> Pixels:
        return softmax(pixels * np.float32(self.sharpness))


def softmax(scores: Pixels) -> Pixels:
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def principal_axes(
    covariance: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Eigenvalues, largest first, and their axes as columns, each with a positive peak."""
    values, axes = np.linalg.eigh(covariance)
    values, axes = np.maximum(values[::-1], 0), axes[:, ::-1]
    return values, axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(values))])


def kaiser_count(eigenvalues: NDArray[np.float64]) -> int:
    """How many eigenvalues lie above their mean, and at least three."""
    return min(max(int((eigenvalues > eigenvalues.mean()).sum()), 3), len(eigenvalues))


def fit_pca(
    moments: Moments, components: int, standardize: bool
) -> tuple[Projection, NDArray[np.float64]]:
    """The projection on `components` axes (0: by Kaiser's rule), and all eigenvalues."""
    unit = divisor(moments.deviation) if standardize else np.ones(len(moments.mean))
    eigenvalues, axes = principal_axes(moments.covariance / np.outer(unit, unit))
    kept = axes[:, : components or kaiser_count(eigenvalues)] / unit[:, None]
    return Projection("pca", moments.mean.astype(np.float32), kept.astype(np.float32)), eigenvalues
