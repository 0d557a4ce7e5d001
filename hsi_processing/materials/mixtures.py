"""Fractions of classes that vary: a regression that is learnt from synthetic mixtures.

docs/libraries.md says how the constants were chosen.
"""

from dataclasses import dataclass, fields

import numpy as np

from ..core.arrays import Pixels
from ..core.library import Library
from ..core.stage import Regressor
from ..learning.kernel_ridge import Hyperparameters, KernelModel, fit_kernel_ridge
from ..learning.tasks import Regression
from ..numerics.eigen import principal_axes
from ..numerics.moments import Moments
from ..numerics.simplex import nearest_on_simplex

N_MIXTURES = 20_000
SHARES_BY_SIZE = (0.3, 0.4, 0.3)  # of the mixtures that have one, two or three spectra
# A slope may brighten a pixel a little. Shade mostly darkens it a little, and sometimes a lot.
BRIGHTEST, MEAN_SHADE, DARKEST = 1.06, 0.09, 0.3
NOISE = 0.01  # of the library's mean value
N_COMPONENTS = 20
WHITENING = 0.18  # the power of its variance that divides a component; 0.5 would make all equal
N_LANDMARKS = 600
KERNEL = Hyperparameters(kernel="laplace", gamma=1, alpha=2.5)


def draw_mixtures(library: Library, count: int, seed: int) -> tuple[Pixels, Pixels]:
    """Mixed spectra, and their fractions of each class."""
    generator = np.random.default_rng(seed)
    max_size = len(SHARES_BY_SIZE)
    members = generator.integers(len(library.spectra), size=(count, max_size))
    sizes = 1 + generator.choice(max_size, size=(count, 1), p=SHARES_BY_SIZE)
    weights = generator.exponential(size=members.shape) * (np.arange(max_size) < sizes)
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    spectra = np.einsum("ij,ijk->ik", weights, library.spectra[members])
    spectra *= np.maximum(BRIGHTEST - generator.exponential(MEAN_SHADE, size=(count, 1)), DARKEST)
    spectra += generator.normal(scale=NOISE * np.abs(library.spectra).mean(), size=spectra.shape)
    fractions = np.zeros((count, len(library.legend)), np.float32)
    np.add.at(fractions, (np.arange(count)[:, None], library.classes[members]), weights)
    return spectra, fractions


@dataclass(frozen=True, kw_only=True)
class LearntMixture(KernelModel, Regressor):
    """A kernel model on principal components."""

    kind = "learnt_mixture"
    stored_fields = {
        "names": "names",
        "axes": "axes",
        "centre": "centre",
        "scale": "scale",
        "kernel": "kernel",
        "landmarks": "landmarks",
        "weights": "weights",
        "bias": "bias",
    }

    names: list[str]
    axes: Pixels  # bands × components

    def feature_names(self) -> list[str]:
        return self.names

    def predict(self, pixels: Pixels) -> Pixels:
        return nearest_on_simplex(self.outputs(pixels @ self.axes))


def learn_mixtures(library: Library, seed: int) -> LearntMixture:
    spectra, fractions = draw_mixtures(library, N_MIXTURES, seed)
    variances, axes = principal_axes(Moments.of(spectra).covariance)
    variances = np.maximum(variances[:N_COMPONENTS], np.finfo(np.float32).eps * variances[0])
    axes = (axes[:, :N_COMPONENTS] / variances**WHITENING).astype(np.float32)
    n_classes = len(library.legend)
    task = Regression(fractions, mean=np.zeros(n_classes), std=np.ones(n_classes))
    model = fit_kernel_ridge(spectra @ axes, task, KERNEL, N_LANDMARKS, seed)
    parts = {field.name: getattr(model, field.name) for field in fields(model)}
    return LearntMixture(names=library.legend.names, axes=axes, **parts)
