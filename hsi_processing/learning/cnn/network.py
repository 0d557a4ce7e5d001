"""A trained network. On the CPU it runs in NumPy, which is faster and spares importing torch."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.arrays import Indices, Pixels
from ...core.stage import Classifier, Regressor
from ..softmax import softmax
from .layout import N_KERNELS, Layout

BATCH_SIZE = 128  # pixels whose responses fit in the processor's cache
ROW_PADDING = 16  # a cache line: rows a power of two apart would compete for the same lines


@dataclass(frozen=True)
class Network:
    """Scaling, convolution, max pooling, tanh, a hidden tanh layer and a linear output layer.

    The weights have the shapes and order of torch's `Conv1d` and `Linear`.
    """

    centre: Pixels  # the network sees (pixels − centre) × scale
    scale: Pixels
    kernels: Pixels  # kernels × kernel size
    kernel_bias: Pixels
    hidden: Pixels  # hidden units × (kernels × windows)
    hidden_bias: Pixels
    output: Pixels  # outputs × hidden units
    output_bias: Pixels

    @property
    def n_outputs(self) -> int:
        return len(self.output)

    @property
    def weights(self) -> list[Pixels]:
        return [
            self.kernels,
            self.kernel_bias,
            self.hidden,
            self.hidden_bias,
            self.output,
            self.output_bias,
        ]

    def outputs(self, pixels: Pixels) -> Pixels:
        """Runs pixels (pixels × bands) through the network, giving pixels × outputs."""
        outputs = self._hidden_units(pixels).swapaxes(1, 2) @ self.output.T
        return outputs.reshape(-1, self.n_outputs)[: len(pixels)] + self.output_bias

    def _hidden_units(self, pixels: Pixels) -> Pixels:
        """The hidden layer's activations: batches × units × `BATCH_SIZE`, the last batch padded.

        Pixels run along the rows, where a window of bands needs no copy.
        """
        n_pixels, n_bands = pixels.shape
        n_batches = math.ceil(n_pixels / BATCH_SIZE)
        n_units = len(self.hidden)
        layout = Layout.of(n_bands)

        # The weights, rearranged to suit `pooled` below.
        shifted_kernels = (self.kernels @ layout.shifts()).reshape(-1, layout.span)
        kernel_bias = np.repeat(self.kernel_bias[:, None], BATCH_SIZE, axis=1)
        by_kernel = self.hidden.reshape(n_units, N_KERNELS, layout.n_windows)
        hidden = by_kernel.swapaxes(1, 2).reshape(n_units, -1)

        # Buffers that every batch reuses, and views of them.
        bands = np.empty((n_bands, BATCH_SIZE), np.float32)
        windows = sliding_window_view(bands, layout.span, axis=0)[:: layout.pool_size]
        windows = windows.swapaxes(1, 2)
        responses = np.empty(
            (layout.n_windows, layout.pool_size, N_KERNELS, BATCH_SIZE), np.float32
        )
        pooled = np.empty((layout.n_windows, N_KERNELS, BATCH_SIZE), np.float32)

        centred = np.zeros((n_bands, n_batches * BATCH_SIZE + ROW_PADDING), np.float32)
        np.subtract(pixels.T, self.centre[:, None], out=centred[:, :n_pixels])
        units = np.empty((n_batches, n_units, BATCH_SIZE), np.float32)
        for batch in range(n_batches):
            start = batch * BATCH_SIZE
            np.multiply(centred[:, start : start + BATCH_SIZE], self.scale[:, None], out=bands)
            np.matmul(shifted_kernels, windows, out=responses.reshape(len(pooled), -1, BATCH_SIZE))
            # tanh never falls, so pooling first gives the same for a fraction of the work.
            np.maximum.reduce(responses, axis=1, out=pooled)
            pooled += kernel_bias
            np.tanh(pooled, out=pooled)
            np.matmul(hidden, pooled.reshape(-1, BATCH_SIZE), out=units[batch])
        units += self.hidden_bias[:, None]
        return np.tanh(units, out=units)


@dataclass(frozen=True)
class Cnn(Network, Classifier):
    """A network with one output for each class."""

    kind = "cnn"
    can_use_gpu = True
    stored_fields = {
        "centre": "centre",
        "scale": "scale",
        "kernels": "kernels",
        "kernel_bias": "kernel_bias",
        "hidden": "hidden",
        "hidden_bias": "hidden_bias",
        "output": "output",
        "output_bias": "output_bias",
    }

    def probabilities(self, pixels: Pixels) -> Pixels:
        return softmax(self.outputs(pixels))

    def predict(self, pixels: Pixels) -> Indices:
        return self.outputs(pixels).argmax(axis=1)

    def on_device(self, device: str) -> Classifier:
        if device == "cpu":
            return self
        from .gpu import TorchCnn

        return TorchCnn(self.centre, self.scale, self.weights, device)


@dataclass(frozen=True)
class CnnRegressor(Network, Regressor):
    """A network with one output for each quantity, in its measured unit."""

    def predict(self, pixels: Pixels) -> Pixels:
        return self.outputs(pixels)
