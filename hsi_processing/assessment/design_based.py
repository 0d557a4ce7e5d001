"""Accuracy and areas from a probability sample (Olofsson et al. 2014; Stehman 2014)."""

from typing import Any

import numpy as np

from ..core.arrays import Indices, Vector
from .confusion import Confusion, ratio
from .intervals import UNKNOWN, Estimate, Scores, Z


def estimate(
    mapped: Indices, reference: Indices, n_classes: int, strata: Indices, stratum_areas: Vector
) -> tuple[Scores, list[Estimate]]:
    """Area-weighted scores, and each class's share of the area. Every stratum needs samples."""
    sizes = np.bincount(strata, minlength=len(stratum_areas))
    weights = (stratum_areas / stratum_areas.sum())[strata] / sizes[strata]
    cells = np.bincount(mapped * n_classes + reference, weights, n_classes**2)
    confusion = Confusion(cells.reshape(n_classes, n_classes))

    def margin(influence: Any) -> float:
        """Of any figure that is, to first order, the weighted sum of `influence`."""
        terms = weights * influence
        deviations = terms - ratio(np.bincount(strata, terms, len(sizes)), sizes)[strata]
        # A stratum of one sample shows no variance, so its distance from the overall mean counts.
        alone = sizes[strata] == 1
        deviations[alone] = (terms - weights * terms.sum())[alone]
        return Z * float(np.sqrt(deviations**2 @ (sizes / np.maximum(sizes - 1, 1))[strata]))

    def share(top: Any, bottom: Any) -> Estimate:
        if not (total := weights @ bottom):
            return UNKNOWN
        value = float(weights @ top / total)
        return Estimate.around(value, margin((top - value * bottom) / total))

    hits, everywhere, classes = mapped == reference, np.ones(len(mapped)), range(n_classes)
    map_shares, true_shares = confusion.matrix.sum(axis=1), confusion.matrix.sum(axis=0)
    chance = map_shares @ true_shares
    on_chance = true_shares[mapped] + map_shares[reference]
    on_kappa = ratio(hits - (1 - confusion.kappa) * on_chance, 1 - chance)
    on_average = (
        (hits - confusion.producers[reference]) / true_shares[reference] / (true_shares > 0).sum()
    )
    scores = Scores(
        share(hits, everywhere),
        Estimate.around(confusion.average, margin(on_average)),
        Estimate.around(confusion.kappa, margin(on_kappa), -1),
        [share(hits & (mapped == k), mapped == k) for k in classes],
        [share(hits & (mapped == k), reference == k) for k in classes],
        [share(hits & (mapped == k), (mapped == k) | (reference == k)) for k in classes],
        confusion,
    )
    return scores, [share(reference == k, everywhere) for k in classes]
