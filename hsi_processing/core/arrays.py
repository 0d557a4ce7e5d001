"""The kinds of array that the engine passes around."""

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
