"""The majority filter."""

import numpy as np

from ..core.arrays import Indices


def majority(classes: Indices, radius: int) -> Indices:
    """The commonest class in each square window. A tie keeps the pixel's own, and −1 stays −1."""
    side = 2 * radius + 1
    best, most = classes.copy(), np.zeros(classes.shape, np.uint16)
    for index in np.unique(classes[classes >= 0]):
        members = classes == index
        # Running sums may wrap around: their differences are still right.
        sums = np.pad(members, (radius + 1, radius)).cumsum(axis=0, dtype=np.uint16)
        sums = (sums[side:] - sums[:-side]).cumsum(axis=1, dtype=np.uint16)
        votes = 2 * (sums[:, side:] - sums[:, :-side]) + members
        best[votes > most] = index
        np.maximum(most, votes, out=most)
    return np.where(classes < 0, -1, best)
