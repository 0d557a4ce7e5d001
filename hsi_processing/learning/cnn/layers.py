"""The network in torch, for training and for GPUs."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from .layout import Layout


@cache
def _shifts(layout: Layout, device: torch.device) -> Tensor:
    return torch.from_numpy(layout.shifts()).to(device)


def forward(
    weights: Sequence[Tensor], inputs: Tensor, dropout_mask: Tensor | None = None
) -> Tensor:
    """Runs scaled pixels (pixels × bands) through the network, giving pixels × outputs.

    While training, `dropout_mask` multiplies the hidden units.
    """
    kernels, kernel_bias, hidden, hidden_bias, output, output_bias = weights
    n_pixels, n_bands = inputs.shape
    layout = Layout.of(n_bands)

    # Matrix products, with pixels along the rows, train several times as fast as `Conv1d` here.
    windows = inputs.T.unfold(dimension=0, size=layout.span, step=layout.pool_size)
    windows = windows.permute(2, 0, 1).reshape(layout.span, -1)  # span × (windows × pixels)
    shifted_kernels = (kernels @ _shifts(layout, inputs.device)).flatten(end_dim=1)
    responses = (shifted_kernels @ windows).view(layout.pool_size, len(kernels), -1)
    pooled = _MaxPool.apply(responses)
    features = torch.tanh(pooled + kernel_bias[:, None]).view(-1, n_pixels)

    units = torch.tanh(torch.addmm(hidden_bias, features.T, hidden.T))
    if dropout_mask is not None:
        units = units * dropout_mask
    return torch.addmm(output_bias, units, output.T)


class _MaxPool(torch.autograd.Function):
    """The maximum along the first axis. torch's own spends most of its time on indices and ties."""

    @staticmethod
    def forward(context: torch.autograd.function.FunctionCtx, responses: Tensor) -> Tensor:
        largest = responses.amax(dim=0)
        context.save_for_backward(responses, largest)
        return largest

    @staticmethod
    def backward(context: torch.autograd.function.FunctionCtx, *gradients: Tensor) -> Tensor:
        responses, largest = context.saved_tensors  # type: ignore[attr-defined]
        is_largest = torch.eq(responses, largest, out=torch.empty_like(responses))
        return is_largest.mul_(gradients[0])
