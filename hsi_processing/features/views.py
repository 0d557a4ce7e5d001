"""The ways of seeing a scene that the one-step methods choose among."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Pixels, Vector
from ..core.scene import Scene
from ..core.stage import FeatureStage
from .mnf import SIGNAL_AS_NOISE, fit_mnf, measure_noise
from .pca import fit_pca
from .projection import Projection
from .smoothing import SCALES, SIDES, Smoothing, fit_guide

PCA_COMPONENTS, MNF_COMPONENTS = 40, 24
GUIDE_COMPONENTS = 10  # the cleanest ones find the edges
MIN_NOISE_PAIRS = 4  # per band; with fewer, MNF would fit the accidents of the noise


class Part(NamedTuple):
    basis: str  # "pca" or "mnf"
    scale: int  # a row of `Smoothing.weights`; 0 is the pixel alone
    weight: float = 1  # the total deviation that it gets
    whitening: float = 0  # from 0, which keeps the components' variances, to 1, which evens them
    leading: int | None = None  # how many components; None for all


class View(NamedTuple):
    name: str
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Bases:
    """A scene's principal and MNF components, side by side, and the edges between its pixels."""

    projection: Projection
    variances: Vector
    is_mnf: np.ndarray
    guide: Pixels

    def weights(self, view: View) -> Pixels:
        """As `Smoothing` takes them."""
        weights = np.zeros((len(SCALES) + len(SIDES), len(self.variances)), np.float32)
        for part in view.parts:
            own = np.flatnonzero(self.is_mnf == (part.basis == "mnf"))[: part.leading]
            factors = self.variances[own] ** (-part.whitening / 2)
            weights[part.scale, own] = (
                part.weight * factors / np.sqrt(factors**2 @ self.variances[own])
            )
        return weights

    def stack(self, views: list[View]) -> Pixels:
        """The weights that put out, unscaled, all that some views need."""
        return np.any([self.weights(view) for view in views], axis=0).astype(np.float32)

    def seen(self, stacked: Pixels, stack: Pixels, view: View) -> Pixels:
        """Pixels from the stages of a `stack`, as the view's own stages would give them."""
        factors = self.weights(view)[stack != 0]
        return stacked[:, factors != 0] * factors[factors != 0]

    def stages(self, weights: Pixels) -> list[FeatureStage]:
        """With no more components, and no more smoothing, than the weights need."""
        is_smoothed = weights[1 : len(SCALES)].any()
        needed = weights.any(axis=0) | ((self.guide != 0) & is_smoothed)
        axes = self.projection.axes[:, needed]
        if not weights[1:].any():
            return [replace(self.projection, axes=axes * weights[0, needed])]
        projection = replace(self.projection, axes=axes)
        return [
            projection,
            Smoothing(self.guide[needed], weights[:, needed], projection.feature_names()),
        ]


def fit_bases(scene: Scene, sample_positions: Indices) -> Bases:
    noise = measure_noise(scene)
    pca, variances = fit_pca(noise.signal, min(PCA_COMPONENTS, scene.n_features), standardize=True)
    mnf, eigenvalues = pca, variances
    if noise.pairs >= MIN_NOISE_PAIRS * scene.n_features:
        mnf, eigenvalues = fit_mnf(noise, min(MNF_COMPONENTS, scene.n_features))
    # Components that hold no variance at all would only amplify rounding.
    pca_count = max(int((variances[: pca.n_outputs] > variances[0] * 1e-7).sum()), 1)
    mnf_count = _signal_count(eigenvalues[: mnf.n_outputs + 1], min(mnf.n_outputs, pca_count))
    axes = np.hstack([pca.axes[:, :pca_count], mnf.axes[:, :mnf_count]])
    projection, is_mnf = (
        Projection("component", pca.centre, axes),
        np.arange(axes.shape[1]) >= pca_count,
    )
    guiding = is_mnf & (np.cumsum(is_mnf) <= GUIDE_COMPONENTS)
    guide = fit_guide(scene.through(projection), sample_positions, guiding.astype(np.float32))
    kept = np.maximum(np.concatenate([variances[:pca_count], eigenvalues[:mnf_count]]), 1e-12)
    return Bases(projection, kept, is_mnf, guide)


def _signal_count(eigenvalues: Vector, most: int) -> int:
    """All that may hold signal, unless they end in a sharp drop to pure noise."""
    above = int((eigenvalues > SIGNAL_AS_NOISE).sum())
    is_sharp = 0 < above < len(eigenvalues) and eigenvalues[above - 1] > 2 * eigenvalues[above]
    return min(above, most) if is_sharp and above > 1 else most
