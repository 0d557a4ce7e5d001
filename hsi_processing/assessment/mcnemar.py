"""Whether two maps differ in accuracy on the same reference pixels."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr

from ..core.arrays import Indices, Mask
from .intervals import partitions_of


class Comparison(NamedTuple):
    only_first: int  # pixels that only the first map has right
    only_second: int
    p_value: float  # McNemar's exact test, which takes pixels to be independent
    spatial_p_value: float  # with patches or regions as the units, and never below the other

    def with_counts(self, wins: int, losses: int) -> "Comparison":
        """Of all pixels, where this was found on a large sample."""
        exact = _exact_p_value(wins, losses)
        return Comparison(wins, losses, exact, max(exact, self.spatial_p_value))


def _exact_p_value(wins: int, losses: int) -> float:
    one_sided = float(bdtr(min(wins, losses), wins + losses, 0.5))  # as for a fair coin
    return min(2 * one_sided, 1.0)


def mcnemar(
    first_right: Mask, second_right: Mask, coordinates: Indices, patches: Indices | None = None
) -> Comparison:
    """Tests two maps against each other, from which reference pixels each of them has right."""
    lead = first_right.astype(np.int64) - second_right
    wins = int((lead > 0).sum())
    losses = int((lead < 0).sum())
    exact = _exact_p_value(wins, losses)
    p_values = [exact]
    if patches is not None:  # even if one map wins in every patch, so might a coin
        p_values.append(0.5 ** (len(np.unique(patches)) - 1))
    for units in partitions_of(coordinates, patches):
        leads = np.bincount(units, weights=lead)
        if len(leads) > 1 and leads.std() > 0:
            t = leads.mean() / leads.std(ddof=1) * np.sqrt(len(leads))
            p_values.append(2 * float(stdtr(len(leads) - 1, -abs(t))))
    return Comparison(wins, losses, exact, max(p_values))
