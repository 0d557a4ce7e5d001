"""The sizes of the network's layers, which follow from the number of bands."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

KERNELS = 20
HIDDEN_UNITS = 100


class Layout(NamedTuple):
    length: int  # of a kernel
    pool: int  # how many neighbouring responses are pooled into one
    windows: int  # pooled responses per kernel

    @staticmethod
    def of(bands: int) -> "Layout":
        length = min(max(bands // 9, 3), bands)
        responses = bands - length + 1
        pool = math.ceil(responses / 40)
        return Layout(length, pool, responses // pool)

    @property
    def span(self) -> int:
        """How many bands one pooled response depends on."""
        return self.length + self.pool - 1

    def shifts(self) -> NDArray[np.float32]:
        """pool × length × span: `kernels @ shifts` is each kernel at each place in a window.

        That makes the convolution one matrix product, whose rows are then pooled.
        """
        return np.stack(
            [np.eye(self.length, self.span, shift, np.float32) for shift in range(self.pool)]
        )
