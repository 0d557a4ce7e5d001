"""Euclidean distances between all pairs of rows."""

import numpy as np

from ..core.arrays import Pixels


def squared_distances(a: Pixels, b: Pixels) -> Pixels:
    """Squared distances (len(a) × len(b)) between rows, which should be centred for precision."""
    if a is b:  # NumPy then computes only one triangle
        squares = a @ a.T
        squares *= -2
    else:
        squares = a @ (-2 * b.T)
    squares += np.einsum("ij,ij->i", a, a)[:, None]
    squares += np.einsum("ij,ij->i", b, b)
    return np.maximum(squares, 0, out=squares)
