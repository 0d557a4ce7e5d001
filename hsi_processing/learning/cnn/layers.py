"""The network in torch, for training and for GPUs."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from .layout import Layout


@cache
def _shifts(layout: Layout, device: torch.device) -> Tensor:
    return torch.from_numpy(layout.shifts()).to(device)


def forward(weights: Sequence[Tensor], inputs: Tensor, kept: Tensor | None = None) -> Tensor:
    """Class scores. `kept` is the dropout mask of the hidden layer, while training."""
    kernels, kernel_bias, hidden, hidden_bias, output, output_bias = weights
    layout, count = Layout.of(inputs.shape[1]), len(inputs)
    # Matrix products, with pixels along the rows, train several times as fast as `Conv1d` here.
    windows = inputs.T.unfold(0, layout.span, layout.pool).permute(2, 0, 1).reshape(layout.span, -1)
    shifted = (kernels @ _shifts(layout, inputs.device)).flatten(0, 1)
    pooled = _Largest.apply((shifted @ windows).view(layout.pool, len(kernels), -1))
    features = torch.tanh(pooled + kernel_bias[:, None]).view(-1, count)
    units = torch.tanh(torch.addmm(hidden_bias, features.T, hidden.T))
    return torch.addmm(output_bias, units if kept is None else units * kept, output.T)


class _Largest(torch.autograd.Function):
    """The maximum along the first axis. torch's own spends most of its time on indices and ties."""

    @staticmethod
    def forward(context: torch.autograd.function.FunctionCtx, responses: Tensor) -> Tensor:
        largest = responses.amax(dim=0)
        context.save_for_backward(responses, largest)
        return largest

    @staticmethod
    def backward(context: torch.autograd.function.FunctionCtx, *gradients: Tensor) -> Tensor:
        responses, largest = context.saved_tensors  # type: ignore[attr-defined]
        return torch.eq(responses, largest, out=torch.empty_like(responses)).mul_(gradients[0])
