"""A linear layer for use inside a loop over time steps.

Plain autograd forms a weight's gradient at every step, in thin products that waste most of the machine.
Here each step uses a detached weight, and the gradient is formed once, from the stacked steps.
"""

from collections.abc import Callable
from typing import Any, TypeGuard

import torch
from torch import Tensor, nn

Step = Callable[[Tensor], Tensor]


def _defers(layer: nn.Module) -> TypeGuard[nn.Linear]:
    return torch.is_grad_enabled() and isinstance(layer, nn.Linear)


def stepwise(layer: nn.Module, rows: int, steps: int, addend: Tensor | None = None) -> Step:
    """A function to call `steps` times: call t returns `layer(x) + addend[:, t]` for x of `rows` rows."""
    if not _defers(layer):
        if addend is None:
            return layer
        plain = iter(addend.unbind(1))
        return lambda inputs: layer(inputs) + next(plain)

    offsets: Tensor = layer.weight.new_zeros(()) if layer.bias is None else layer.bias
    if addend is not None:
        offsets = addend.transpose(0, 1) if layer.bias is None else addend.transpose(0, 1) + offsets
    seen: list[Tensor] = []
    offsets = _WeightGradient.apply(layer.weight, offsets.expand(steps, rows, layer.out_features), seen)
    remaining = iter(offsets.unbind(0))
    weight = layer.weight.detach().T

    def step(inputs: Tensor) -> Tensor:
        seen.append(inputs.detach())
        return torch.addmm(next(remaining), inputs, weight)

    return step


class _WeightGradient(torch.autograd.Function):
    """Passes the offsets through. Their gradient is that of every step's result, which is all it needs."""

    @staticmethod
    def forward(context: Any, weight: Tensor, offsets: Tensor, seen: list[Tensor]) -> Tensor:
        context.seen = seen
        return offsets.view_as(offsets)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        return gradient.flatten(0, 1).T @ torch.cat(context.seen), gradient, None
