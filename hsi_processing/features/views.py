"""The ways of seeing a scene that the one-step methods choose among.

A view is a weighted selection of components, of a pixel and of its surroundings.
Views overlap, so a `Stack` computes what several need in one pass, and each is extracted from that.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask, Pixels, Vector
from ..core.sampling import Sample
from ..core.scene import Scene
from ..core.stage import FeatureStage
from ..numerics.moments import Moments
from .mnf import SIGNAL_AS_NOISE, fit_mnf, measure_noise
from .pca import fit_pca
from .projection import Projection
from .shapes import with_shapes
from .smoothing import SCALES, SIDES, Smoothing, fit_guide

CONTEXTS = [*SCALES, *SIDES]  # the rows of `Smoothing.weights`; the first is the pixel alone
# Every component costs time in each smoothing and each distance.
MAX_PCA_COMPONENTS = 40
MAX_MNF_COMPONENTS = 24
GUIDE_COMPONENTS = 10  # the cleanest ones find the edges
GUIDE_WHITENING = 0.25  # the power of their variances that divides principal components for that
MIN_NOISE_PAIRS = 4  # per band; with fewer, MNF would fit the accidents of the noise
MIN_RELATIVE_VARIANCE = 1e-7  # of the first component's; less would only amplify rounding
VARIANCE_FLOOR = 1e-12  # lets a constant scene be whitened
SHARP_DROP = 2  # the ratio of neighbouring MNF eigenvalues that marks the end of the signal


@dataclass(frozen=True, kw_only=True)
class Part:
    """The components of one basis, taken from one context."""

    basis: Literal["pca", "mnf", "shape"]
    context: str = ""  # a scale of smoothing, a neighbour's side, or "" for the pixel alone
    weight: float = 1  # the total deviation that it gets
    whitening: float = 0  # from 0, which keeps the components' variances, to 1, which evens them
    n_components: int | None = None  # the leading ones; None for all


class View(NamedTuple):
    name: str  # as reports give it
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Bases:
    """A scene's components in several bases, side by side, and the edges between its pixels."""

    projection: Projection
    # One of each per component:
    variances: Vector
    bases: NDArray[np.str_]
    guide: Pixels  # see `Smoothing.guide`

    def stages(self, view: View) -> list[FeatureStage]:
        """The stages that turn the scene's pixels into a view."""
        return self.stages_for_weights(self.weights(view))

    def guide_projection(self) -> Projection:
        """To the components that find edges, in units of the typical change between neighbours."""
        return self.projection.weighted(self.guide)

    def stack(self, views: list[View]) -> "Stack":
        is_used = np.any([self.weights(view) for view in views], axis=0)
        return Stack(self, is_used)

    def weights(self, view: View) -> Pixels:
        """A view's factor for each context and component, or 0 where it leaves one out."""
        weights = np.zeros((len(CONTEXTS), len(self.variances)), np.float32)
        for part in view.parts:
            components = np.flatnonzero(self.bases == part.basis)[: part.n_components]
            variances = self.variances[components]
            factors = variances ** (-part.whitening / 2)
            deviation = np.sqrt(factors**2 @ variances)
            weights[CONTEXTS.index(part.context), components] = part.weight * factors / deviation
        return weights

    def stages_for_weights(self, weights: Pixels) -> list[FeatureStage]:
        """Stages that apply weights (contexts × components), computing no more than those need."""
        is_needed = weights.any(axis=0)
        is_smoothed = weights[1 : len(SCALES)].any()
        if is_smoothed:
            is_needed = is_needed | (self.guide != 0)
        uses_surroundings = weights[1:].any()
        if not uses_surroundings:
            return [self.projection.weighted(weights[0])]
        projection = self.projection.weighted(is_needed.astype(np.float32))
        names = projection.feature_names()
        return [projection, Smoothing(self.guide[is_needed], weights[:, is_needed], names)]


@dataclass(frozen=True)
class Stack:
    """All the features that some views use, unweighted."""

    bases: Bases
    is_used: Mask  # contexts × components

    def stages(self) -> list[FeatureStage]:
        """The stages that turn the scene's pixels into stacked pixels."""
        return self.bases.stages_for_weights(self.is_used.astype(np.float32))

    def extract(self, stacked: Pixels, view: View) -> Pixels:
        """Selects and weights the columns of stacked pixels that make up one of the views."""
        columns, factors = self.columns(view)
        return stacked[:, columns] * factors

    def columns(self, view: View) -> tuple[Indices, Pixels]:
        """The columns of stacked pixels that make up one of the views, and their factors."""
        factors = self.bases.weights(view)[self.is_used]
        columns = np.flatnonzero(factors)
        return columns, factors[columns]


def fit_bases(scene: Scene, sample_positions: Indices) -> Bases:
    """Fits a scene's PCA and MNF, and measures its typical edge at a sample of positions."""
    noise = measure_noise(scene)
    pca, pca_variances, n_pca = _fit_pca(noise.signal)
    if noise.n_pairs >= MIN_NOISE_PAIRS * scene.n_features:
        mnf, mnf_variances = fit_mnf(noise, min(MAX_MNF_COMPONENTS, scene.n_features))
    else:
        mnf, mnf_variances = pca, pca_variances

    n_mnf = _count_signal(mnf_variances[: mnf.n_outputs + 1], most=min(mnf.n_outputs, n_pca))
    axes = np.hstack([pca.axes[:, :n_pca], mnf.axes[:, :n_mnf]])
    projection = Projection("component", pca.centre, axes)
    variances = np.concatenate([pca_variances[:n_pca], mnf_variances[:n_mnf]])
    bases = np.repeat(["pca", "mnf"], [n_pca, n_mnf])

    guide_weights = np.zeros(n_pca + n_mnf, np.float32)
    guide_weights[n_pca : n_pca + GUIDE_COMPONENTS] = 1
    guide = fit_guide(scene.through(projection), sample_positions, guide_weights)
    return Bases(projection, np.maximum(variances, VARIANCE_FLOOR), bases, guide)


def fit_spectral_bases(scene: Scene, sample: Sample) -> Bases:
    """Fits PCA and shapes to a sample, which spares the pass that MNF takes."""
    pca, variances, n_pca = _fit_pca(Moments.of(sample.pixels))
    own = Projection("component", pca.centre, pca.axes[:, :n_pca])
    projection, shape_variances = with_shapes(own, sample.pixels, n_pca)
    least = max(shape_variances[0] * MIN_RELATIVE_VARIANCE, VARIANCE_FLOOR)
    variances = np.maximum(variances[:n_pca], VARIANCE_FLOOR)
    guide_weights = (np.arange(n_pca) < GUIDE_COMPONENTS) * variances**-GUIDE_WHITENING
    guide = fit_guide(scene.through(own), sample.positions, guide_weights.astype(np.float32))
    return Bases(
        projection,
        np.append(variances, np.maximum(shape_variances, least)),
        np.repeat(["pca", "shape"], n_pca),
        np.pad(guide, (0, n_pca)),
    )


def _fit_pca(moments: Moments) -> tuple[Projection, Vector, int]:
    """With all the variances, and how many of its components have any."""
    most = min(MAX_PCA_COMPONENTS, len(moments.mean))
    pca, variances = fit_pca(moments, most, standardize=True)
    has_variance = variances[: pca.n_outputs] > variances[0] * MIN_RELATIVE_VARIANCE
    return pca, variances, max(int(has_variance.sum()), 1)


def _count_signal(eigenvalues: Vector, most: int) -> int:
    """How many MNF components to keep: `most`, unless they drop sharply to pure noise before."""
    n_signal = int((eigenvalues > SIGNAL_AS_NOISE).sum())
    if not 1 < n_signal < len(eigenvalues):
        return most
    is_sharp = eigenvalues[n_signal - 1] > SHARP_DROP * eigenvalues[n_signal]
    return min(n_signal, most) if is_sharp else most
