"""The models that the one-step learner blends, and their shares where the labels cannot tell.

Each fails in another way, so their sum is steadier than any one of them. docs/best-maps.md and
docs/quantities.md say how they were chosen.
"""

from typing import NamedTuple

from ..features.smoothing import SIDES
from ..features.views import Part, View
from .kernel_ridge import Hyperparameters, Kernel


class Expert(NamedTuple):
    view: View
    hyperparameters: Hyperparameters
    prior: float  # its share of the blend, relative to the other experts'
    is_tuned: bool = False  # then its alpha is only the least, and the noise of the values sets it


# Half-way to white: faint bands of information count, and noise is not blown up to match.
SPECTRUM = Part(basis="pca", whitening=0.5)
NEIGHBOURS = [
    Part(basis="pca", context=side, weight=0.25, whitening=0.5, n_components=20) for side in SIDES
]
GAUSSIAN = Hyperparameters(kernel="rbf", gamma=0.3, alpha=0.1)


def _mnf(context: str = "", *, weight: float = 1) -> Part:
    return Part(basis="mnf", context=context, weight=weight, whitening=0.7)


# Goes by the large differences between spectra, and its kernel still reaches far from any label.
OUTLINE = Expert(
    View("the outline of each spectrum", (Part(basis="pca"),)),
    Hyperparameters(kernel="laplace", gamma=0.3, alpha=1),
    prior=1.2,
)
# Suits mixtures, and carries on straight where the kernels have nothing to go by.
LINEAR = Expert(
    View("a linear model of each spectrum", (SPECTRUM,)),
    Hyperparameters(kernel="linear", gamma=1, alpha=1.25),
    prior=0.7,
)
# Fills in fields, and so is next to unregularized: its features hold hardly any noise.
FIELDS = Expert(
    View("widely smoothed spectra", (_mnf("medium", weight=0.3), _mnf("coarse"))),
    Hyperparameters(kernel="laplace", gamma=0.3, alpha=0.01),
    prior=0.9,
)
SURROUNDINGS = View(
    "each spectrum with its smoothed surroundings",
    (Part(basis="pca", whitening=0.2), _mnf("fine", weight=0.5), _mnf("coarse", weight=0.7)),
)
SPATIAL_EXPERTS = (
    OUTLINE,
    LINEAR,
    Expert(
        View("each spectrum with its four neighbours", (SPECTRUM, *NEIGHBOURS)),
        Hyperparameters(kernel="laplace", gamma=0.5, alpha=0.3),
        prior=1,
    ),
    Expert(
        SURROUNDINGS,
        Hyperparameters(kernel="laplace", gamma=0.3, alpha=0.03),
        prior=1.6,
    ),
    FIELDS,
)
SPECTRAL_EXPERTS = (
    OUTLINE,
    LINEAR,
    Expert(View("the detail of each spectrum", (SPECTRUM,)), GAUSSIAN, prior=1.5),
    Expert(View("each spectrum's MNF components", (_mnf(),)), GAUSSIAN, prior=1),
)


def _for_values(view: View, kernel: Kernel, gamma: float, least_alpha: float) -> Expert:
    hyperparameters = Hyperparameters(kernel=kernel, gamma=gamma, alpha=least_alpha)
    return Expert(view, hyperparameters, prior=1, is_tuned=True)


SHAPE = View("the shape of each spectrum", (Part(basis="shape", whitening=0.25),))
BANDS = View(LINEAR.view.name, (Part(basis="pca", whitening=0.25),))
SPECTRAL_VALUE_EXPERTS = (
    _for_values(SHAPE, "rbf", gamma=0.1, least_alpha=1e-4),
    _for_values(OUTLINE.view, "rbf", gamma=1, least_alpha=1e-3),
    _for_values(BANDS, "linear", gamma=1, least_alpha=1e-5),
)
# Quantities change from pixel to pixel, so wider smoothing gains little, and takes long.
NEARBY = View(
    "each spectrum with its nearest surroundings",
    (
        Part(basis="pca", whitening=0.25, n_components=20),
        Part(basis="pca", context="fine", weight=0.7, whitening=0.5, n_components=12),
    ),
)
SPATIAL_VALUE_EXPERTS = (
    *SPECTRAL_VALUE_EXPERTS,
    _for_values(NEARBY, "laplace", gamma=0.3, least_alpha=0.01),
)
