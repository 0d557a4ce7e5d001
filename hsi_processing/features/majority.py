"""The majority filter."""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask


def majority_filter(classes: Indices, radius: int) -> Indices:
    """Gives each pixel of a map (rows × columns) the commonest class in the square around it.

    A tie keeps the pixel's own class, and −1 (no class) stays −1.
    """
    winners = classes.copy()
    most_votes = np.zeros(classes.shape, np.uint16)
    for index in np.unique(classes[classes >= 0]):
        members = classes == index
        votes = 2 * _window_counts(members, radius)
        votes += members  # half a pixel's vote more, to settle a tie
        winners[votes > most_votes] = index
        np.maximum(most_votes, votes, out=most_votes)
    return np.where(classes < 0, -1, winners)


def _window_counts(members: Mask, radius: int) -> NDArray[np.uint16]:
    """How many pixels are set in the square around each pixel."""
    side = 2 * radius + 1
    # Running sums may wrap around: their differences are still right.
    sums = np.pad(members, (radius + 1, radius)).cumsum(axis=0, dtype=np.uint16)
    sums = (sums[side:] - sums[:-side]).cumsum(axis=1, dtype=np.uint16)
    return sums[:, side:] - sums[:, :-side]
