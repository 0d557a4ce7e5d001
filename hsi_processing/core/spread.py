"""The spread of a training scene, as a model stores it. numerics/spread.py fits and uses it."""

from dataclasses import dataclass

from .arrays import Pixels
from .stored import Stored


@dataclass(frozen=True)
class Spread(Stored):
    """A Gaussian over standardized features: a few principal axes, and equal noise elsewhere."""

    stored_fields = {
        "mean": "mean",
        "deviation": "std",
        "whitening": "whitening",
        "axes": "axes",
        "noise": "noise",
        "limit": "limit",
        "magnitudes": "magnitudes",
    }

    mean: Pixels  # of each feature
    std: Pixels  # the standard deviation of each feature, or 1 where it is constant
    whitening: Pixels  # each of `axes` × (1 / √its variance − 1 / √noise)
    axes: Pixels  # n_features × n_components
    noise: float  # the variance in every direction that `axes` leave out
    limit: float  # the largest squared Mahalanobis distance of a familiar pixel
    magnitudes: list[float]  # mean absolute values of the darkest, typical and brightest pixels
