"""Deferred gradients for linear layers that are called once at each time step.

Plain autograd forms a weight's gradient at every step, in thin products that waste most of the machine.
Here each step uses detached weights, and their gradient is formed once, from the stacked steps.
"""

import threading
from collections.abc import Sequence

import torch
from torch import Tensor, nn


class _Recording(threading.local):
    tape: "Tape | None" = None


_recording = _Recording()


class DeferredLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        if _recording.tape is None or inputs.dim() != 2:  # not training, or a whole sequence at once
            return super().forward(inputs)
        bias = None if self.bias is None else self.bias.detach()
        outputs = nn.functional.linear(inputs, self.weight.detach(), bias).requires_grad_()
        _recording.tape.calls.setdefault(self, []).append((inputs.detach(), outputs))
        return outputs


def defer_gradients(network: nn.Module) -> None:
    for layer in network.modules():
        if type(layer) is nn.Linear:
            layer.__class__ = DeferredLinear


class Tape:
    """Within `with`, it notes this thread's calls of deferred layers."""

    def __init__(self) -> None:
        self.calls: dict[DeferredLinear, list[tuple[Tensor, Tensor]]] = {}

    def __enter__(self) -> "Tape":
        _recording.tape = self
        return self

    def __exit__(self, *_: object) -> None:
        _recording.tape = None

    def gradients(
        self, ends: Sequence[Tensor], parameters: Sequence[Tensor], slopes: Sequence[Tensor]
    ) -> list[Tensor | None]:
        """What `torch.autograd.grad` would give without deferring."""
        steps = [outputs for calls in self.calls.values() for _, outputs in calls]
        found = iter(torch.autograd.grad(ends, [*parameters, *steps], slopes, allow_unused=True))
        gradients: dict[Tensor, Tensor | None] = {parameter: next(found) for parameter in parameters}
        for layer, calls in self.calls.items():
            used = [(inputs, slope) for inputs, _ in calls if (slope := next(found)) is not None]
            if used:
                inputs, slope = map(torch.cat, zip(*used, strict=True))
                for parameter, gradient in ((layer.weight, slope.T @ inputs), (layer.bias, slope.sum(0))):
                    if parameter is not None:
                        other = gradients[parameter]
                        gradients[parameter] = gradient if other is None else gradient + other
        return list(gradients.values())
