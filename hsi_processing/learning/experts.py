"""The views and kernels that the one-step learner chooses among. On a tie, the first wins."""

from typing import NamedTuple

from ..features.smoothing import SIDES
from ..features.views import Part, View
from .kernel_ridge import Hyperparameters


class Candidate(NamedTuple):
    view: View
    grid: tuple[Hyperparameters, ...]  # each is tried on the view


RBF = Hyperparameters(kernel="rbf", gamma=0.3, alpha=0.1)
SHARP_RBF = Hyperparameters(kernel="rbf", gamma=0.3, alpha=0.01)
SOFT_LAPLACE = Hyperparameters(kernel="laplace", gamma=0.5, alpha=0.3)
SHARP_LAPLACE = Hyperparameters(kernel="laplace", gamma=0.3, alpha=0.01)

SPECTRUM = Part(basis="pca", whitening=0.5)
NEIGHBOURS = [
    Part(basis="pca", context=side, weight=0.25, whitening=0.5, n_components=20) for side in SIDES
]


def _mnf(context: str = "", *, weight: float = 1) -> Part:
    return Part(basis="mnf", context=context, weight=weight, whitening=0.7)


CANDIDATES = [
    Candidate(
        View("each pixel's principal components", (SPECTRUM,)),
        grid=(RBF, SOFT_LAPLACE, SHARP_RBF),
    ),
    Candidate(
        View("each pixel's MNF components", (_mnf(),)),
        grid=(RBF, SHARP_LAPLACE),
    ),
    Candidate(
        View("principal components, with those of the four neighbours", (SPECTRUM, *NEIGHBOURS)),
        grid=(RBF, SOFT_LAPLACE),
    ),
    Candidate(
        View(
            "principal components, with smoothed MNF components",
            (SPECTRUM, _mnf("fine", weight=0.7), _mnf("coarse")),
        ),
        grid=(SHARP_LAPLACE,),
    ),
    Candidate(
        View(
            "MNF components, smoothed at three scales",
            (_mnf("fine", weight=0.4), _mnf("medium"), _mnf("coarse", weight=1.5)),
        ),
        grid=(SHARP_LAPLACE,),
    ),
    Candidate(
        View("MNF components, smoothed widely", (_mnf("medium", weight=0.3), _mnf("coarse"))),
        grid=(SHARP_LAPLACE,),
    ),
]


def is_bold(view: View, hyperparameters: Hyperparameters) -> bool:
    """Whether a candidate is only weakly regularized, or does without the pixel's own spectrum."""
    return hyperparameters.alpha < RBF.alpha or SPECTRUM not in view.parts
