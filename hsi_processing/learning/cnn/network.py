"""A trained network. On the CPU it runs in NumPy, which is faster and spares importing torch."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.arrays import Indices, Pixels
from ...core.stage import Classifier
from ..softmax import softmax
from .layout import KERNELS, Layout

BATCH = 128  # pixels whose responses fit in the processor's cache


@dataclass(frozen=True)
class Cnn(Classifier):
    """Scaling, convolution, max pooling, tanh, a hidden tanh layer and softmax.

    The weights have the shapes and order of torch's `Conv1d` and `Linear`.
    """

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

    centre: Pixels  # the network sees (pixels − centre) × scale
    scale: Pixels
    kernels: Pixels  # kernels × length
    kernel_bias: Pixels
    hidden: Pixels  # hidden units × (kernels × windows)
    hidden_bias: Pixels
    output: Pixels  # classes × hidden units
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

    def probabilities(self, pixels: Pixels) -> Pixels:
        return softmax(self._scores(pixels))

    def predict(self, pixels: Pixels) -> Indices:
        return self._scores(pixels).argmax(axis=1)

    def on_device(self, device: str) -> Classifier:
        if device == "cpu":
            return self
        from .gpu import TorchCnn

        return TorchCnn(self.centre, self.scale, self.weights, device)

    def _scores(self, pixels: Pixels) -> Pixels:
        """Works with pixels along the rows, where a window of bands needs no copy."""
        layout, count = Layout.of(len(self.centre)), len(pixels)
        shifted = (self.kernels @ layout.shifts()).reshape(-1, layout.span)
        weights = (
            self.hidden.reshape(-1, KERNELS, layout.windows)
            .transpose(0, 2, 1)
            .reshape(len(self.hidden), -1)
        )
        bands = np.empty((len(self.centre), BATCH), np.float32)
        windows = sliding_window_view(bands, layout.span, axis=0)[:: layout.pool].swapaxes(1, 2)
        responses = np.empty((layout.windows, layout.pool, KERNELS, BATCH), np.float32)
        pooled = np.empty((layout.windows, KERNELS, BATCH), np.float32)
        bias = np.repeat(self.kernel_bias[:, None], BATCH, axis=1)
        hidden = np.empty((-(-count // BATCH), len(weights), BATCH), np.float32)
        scaled = np.zeros((len(self.centre), hidden.shape[0] * BATCH + 16), np.float32)
        np.subtract(pixels.T, self.centre[:, None], out=scaled[:, :count])
        for batch, start in enumerate(range(0, count, BATCH)):
            np.multiply(scaled[:, start : start + BATCH], self.scale[:, None], out=bands)
            np.matmul(shifted, windows, out=responses.reshape(layout.windows, -1, BATCH))
            # tanh never falls, so pooling first gives the same for a fraction of the work.
            np.maximum.reduce(responses, axis=1, out=pooled)
            pooled += bias
            np.matmul(weights, np.tanh(pooled, out=pooled).reshape(-1, BATCH), out=hidden[batch])
        hidden += self.hidden_bias[:, None]
        scores = np.tanh(hidden, out=hidden).swapaxes(1, 2) @ self.output.T
        return scores.reshape(-1, self.n_outputs)[:count] + self.output_bias
