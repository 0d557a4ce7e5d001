"""The sizes of the network's layers, which follow from the number of bands."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The sizes of Hu et al. (2015).
N_KERNELS = 20
N_HIDDEN_UNITS = 100
KERNEL_LENGTHS_PER_SPECTRUM = 9
MAX_WINDOWS = 40

MIN_KERNEL_SIZE = 3  # the fewest bands that can show a peak or a dip


class Layout(NamedTuple):
    kernel_size: int  # in bands
    pool_size: int  # how many neighbouring responses are pooled into one
    n_windows: int  # pooled responses per kernel

    @staticmethod
    def of(n_bands: int) -> "Layout":
        kernel_size = max(n_bands // KERNEL_LENGTHS_PER_SPECTRUM, MIN_KERNEL_SIZE)
        kernel_size = min(kernel_size, n_bands)
        n_responses = n_bands - kernel_size + 1
        pool_size = math.ceil(n_responses / MAX_WINDOWS)
        return Layout(kernel_size, pool_size, n_windows=n_responses // pool_size)

    @property
    def span(self) -> int:
        """How many bands one pooled response depends on."""
        return self.kernel_size + self.pool_size - 1

    def weight_shapes(self, n_outputs: int) -> list[tuple[int, ...]]:
        """The shape of each layer's matrix and bias, in the order of `Network.weights`."""
        return [
            (N_KERNELS, self.kernel_size),
            (N_KERNELS,),
            (N_HIDDEN_UNITS, N_KERNELS * self.n_windows),
            (N_HIDDEN_UNITS,),
            (n_outputs, N_HIDDEN_UNITS),
            (n_outputs,),
        ]

    def shifts(self) -> NDArray[np.float32]:
        """Matrices (pool size × kernel size × span) that put a kernel at each place in a window.

        `kernels @ shifts` makes the convolution one matrix product, whose rows are then pooled.
        """
        shifts = [
            np.eye(self.kernel_size, self.span, k=shift, dtype=np.float32)
            for shift in range(self.pool_size)
        ]
        return np.stack(shifts)
