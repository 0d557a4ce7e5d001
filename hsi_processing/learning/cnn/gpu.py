"""A trained network that classifies in torch, on a GPU."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from ...core.arrays import Pixels
from ...core.stage import Classifier
from .device_thread import on_thread_of
from .layers import forward


@dataclass(frozen=True)
class TorchCnn(Classifier):
    """Has the arrays of a `Cnn`, and copies them to the device when it is first used."""

    centre: Pixels
    scale: Pixels
    weights: list[Pixels]
    device: str

    @property
    def n_outputs(self) -> int:
        output_bias = self.weights[-1]
        return len(output_bias)

    @cached_property
    def _tensors(self) -> list[Tensor]:
        arrays = [self.centre, self.scale, *self.weights]
        return [torch.tensor(array, device=self.device) for array in arrays]

    def probabilities(self, pixels: Pixels) -> Pixels:
        return on_thread_of(self.device, lambda: self._probabilities(pixels))

    def _probabilities(self, pixels: Pixels) -> Pixels:
        centre, scale, *weights = self._tensors
        with torch.no_grad():
            inputs = (torch.tensor(pixels, device=self.device) - centre) * scale
            return forward(weights, inputs).softmax(dim=1).cpu().numpy()
