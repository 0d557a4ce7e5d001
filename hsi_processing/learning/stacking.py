"""The experts' shares of a blend. They move from a prior as far as the evidence carries."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Mask, Pixels, Vector
from .tasks import PRIOR_INVERSE_TEMPERATURE, Task

PRIOR_STRENGTH = 2.0  # in patches' worth of evidence; from 1 to 8, the maps hardly differ
MIN_SHARE = 0.1  # an expert with less would cost as much time as any, and change next to nothing
TEMPERATURE_STRENGTH = 10.0  # against the square of its logarithm's distance from its prior
MAX_ITERATIONS = 50
# Floors on a pixel's likelihood. With a high one, the shares go by how many pixels are right more
# than by how sure the wrong ones were. But it would leave the probabilities too bold.
FLOOR_FOR_SHARES = 0.1
FLOOR_FOR_TEMPERATURE = 0.01


class Mixture(NamedTuple):
    shares: Vector  # of each expert; they sum to 1
    inverse_temperature: float


def evidence_weights(groups: Indices, strata: Indices) -> Vector:
    """What each pixel's held-out output counts for. They sum to the number of usable patches.

    A pixel whose class occurs in no other group counts for nothing: it could not have been right.
    """
    n_strata = strata.max() + 1
    pieces, piece_of, sizes = np.unique(
        groups * n_strata + strata, return_inverse=True, return_counts=True
    )
    is_learnable: Mask = np.bincount(pieces % n_strata)[strata] > 1
    if not is_learnable.any():
        return np.zeros(len(groups))
    # A large patch says more than a small one, but far less than its pixels would apart.
    weights = is_learnable / np.sqrt(sizes[piece_of])
    return weights * len(np.unique(piece_of[is_learnable])) / weights.sum()


def fit_mixture(outputs: Pixels, task: Task, weights: Vector, priors: Vector) -> Mixture:
    """Minimizes the blend's held-out loss, plus its distance from the priors.

    `outputs` is experts × pixels × outputs, each from a model that never saw that pixel's group.
    """
    priors = priors / priors.sum()
    if not weights.any():
        return Mixture(priors, PRIOR_INVERSE_TEMPERATURE)
    kept = np.arange(len(priors))
    while True:
        mixture = _minimize(
            outputs[kept], task, weights, priors[kept] / priors[kept].sum(), FLOOR_FOR_SHARES
        )
        if mixture.shares.min() >= MIN_SHARE:
            break
        kept = np.delete(kept, mixture.shares.argmin())
    shares = np.zeros(len(priors))
    shares[kept] = mixture.shares
    blended = np.tensordot(shares, outputs, axes=1)[None]
    calibrated = _minimize(blended, task, weights, np.ones(1), FLOOR_FOR_TEMPERATURE)
    return Mixture(shares, calibrated.inverse_temperature)


def _minimize(
    outputs: Pixels, task: Task, weights: Vector, priors: Vector, floor: float
) -> Mixture:
    """Over the logits of the shares, and the logarithm of the inverse temperature."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    start = np.log([*priors, task.prior_inverse_temperature(outputs.mean(axis=0))])

    def objective(parameters: Vector) -> tuple[float, Vector]:
        log_shares = log_softmax(parameters[:-1])
        shares = np.exp(log_shares)
        loss = task.loss(
            np.tensordot(shares, outputs, axes=1), np.exp(parameters[-1]), weights, floor
        )
        log_ratios = log_shares - start[:-1]
        drift = parameters[-1] - start[-1]
        value = (
            loss.value + PRIOR_STRENGTH * shares @ log_ratios + TEMPERATURE_STRENGTH * drift**2 / 2
        )
        by_share = np.tensordot(outputs, loss.by_output, axes=2) + PRIOR_STRENGTH * log_ratios
        by_logit = shares * (by_share - shares @ by_share)
        return value, np.append(by_logit, loss.by_log_temperature + TEMPERATURE_STRENGTH * drift)

    best = minimize(
        objective, start, jac=True, method="L-BFGS-B", options={"maxiter": MAX_ITERATIONS}
    ).x
    return Mixture(np.exp(log_softmax(best[:-1])), float(np.exp(best[-1])))
