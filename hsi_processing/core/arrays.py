"""The kinds of array that the engine passes around."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A row per pixel and a column per feature, float32 and finite. Either memory order occurs, because
# pixels keep the interleave of their file. Stages do not write to their input.
Pixels = NDArray[np.floating[Any]]
Image = NDArray[np.floating[Any]]  # rows × columns × features
Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]
Vector = NDArray[np.float64]  # statistics, which need double precision
TRANSPOSED_AT_ONCE = 512  # pixels


def union(parts: Iterable[Indices]) -> Indices:
    """The distinct values of some arrays, ascending. On sorted parts, `np.unique` is far slower."""
    values = np.sort(np.concatenate([np.empty(0, np.int64), *parts]), kind="stable")
    return values[np.diff(values, prepend=values[:1] - 1) != 0]


def transposed(values: NDArray[Any]) -> NDArray[Any]:
    """`values.T`, contiguous. NumPy's own copy would leave the cache at every step."""
    if values.T.flags.c_contiguous:
        return values.T
    result = np.empty(values.shape[::-1], values.dtype)
    is_tall = values.shape[0] > values.shape[1]
    source, target = (values, result.T) if is_tall else (values.T, result)
    for start in range(0, len(source), TRANSPOSED_AT_ONCE):
        target[start : start + TRANSPOSED_AT_ONCE] = source[start : start + TRANSPOSED_AT_ONCE]
    return result


def dilated(mask: Mask, margin: int) -> Mask:
    """With all that lies within so many rows and columns of it."""
    grown = mask.copy()
    for view in (grown, grown.T):
        reach = 0
        while reach < margin:
            shift = min(reach + 1, margin - reach)
            view[shift:] |= view[:-shift]
            view[:-shift] |= view[shift:]
            reach += shift
    return grown
