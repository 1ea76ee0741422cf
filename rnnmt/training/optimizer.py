"""AdamW over flat buffers: float32 masters behind the working weights, which may be bfloat16."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rnnmt.backends.pool import ThreadPool
from rnnmt.model.network import Network

BETAS = (0.9, 0.98)
EPSILON = 1e-8
CLIP = 1.0  # the largest norm of the gradient per token


def _adamw(arrays: Sequence[Tensor], number: int, rate: float, decay: float) -> None:
    """The kernel is private to torch. The public function around it takes seconds to import a compiler."""
    lists: Any = [*([each] for each in arrays), [], [arrays[0].new_tensor(number)]]
    settings: Any = {"lr": rate, "beta1": BETAS[0], "beta2": BETAS[1], "weight_decay": decay, "eps": EPSILON}
    try:
        torch._fused_adamw_(*lists, **settings, amsgrad=False, maximize=False)
    except (AttributeError, TypeError):
        from torch.optim.adamw import adamw

        lists[-1][0] -= 1  # it counts the step itself
        adamw(*lists, **settings, amsgrad=False, maximize=False)


class Optimizer:
    """Takes over the network's parameters, which become views of one buffer of type `dtype`."""

    def __init__(self, network: Network, dtype: torch.dtype, weight_decay: float, pool: ThreadPool) -> None:
        self._pool = pool
        self.parameters = dict(sorted(network.named_parameters(), key=lambda item: -item[1].dim()))
        self.master = torch.cat([parameter.detach().flatten() for parameter in self.parameters.values()])
        self._working = self.master.to(dtype)
        for parameter, view in zip(self.parameters.values(), self._views(self._working), strict=True):
            parameter.data = view
        self._mean, self._square = torch.zeros_like(self.master), torch.zeros_like(self.master)
        self._gradients = [torch.zeros_like(self.master) for _ in range(pool.workers)]
        self._gradient_views = [self._views(gradient) for gradient in self._gradients]

        # Each worker updates a part. Matrices come first, and only they decay.
        matrices = sum(parameter.numel() for parameter in self.parameters.values() if parameter.dim() > 1)
        edges = [matrices * worker // pool.workers for worker in range(pool.workers + 1)]
        self._parts = [(slice(start, end), weight_decay) for start, end in itertools.pairwise(edges)]
        self._parts.append((slice(matrices, None), 0.0))

    def _views(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split([parameter.numel() for parameter in self.parameters.values()])
        return [
            part.view(parameter.shape)
            for part, parameter in zip(parts, self.parameters.values(), strict=True)
        ]

    def set_gradients(self, worker: int, gradients: Sequence[Tensor | None]) -> None:
        for view, gradient in zip(self._gradient_views[worker], gradients, strict=True):
            view.zero_() if gradient is None else view.copy_(gradient)

    def summed_gradient(self) -> Tensor:
        def add(part: slice) -> None:
            for other in self._gradients[1:]:
                self._gradients[0][part].add_(other[part])

        self._pool.map(add, [part for part, _ in self._parts])
        return self._gradients[0]

    def step(self, gradient: Tensor, tokens: int, rate: float, number: int) -> bool:
        """Make update `number`, from 1, with a gradient summed over `tokens`; unless that is not finite."""
        squares = self._pool.map(lambda part: float(part @ part), [gradient[part] for part, _ in self._parts])
        norm = math.sqrt(sum(squares)) / tokens
        if not math.isfinite(norm):
            return False
        shrinking = 1 / (tokens * max(1, norm / CLIP))

        def update(job: tuple[slice, float]) -> None:
            part, decay = job
            # Scaled here, since on MPS the kernel's own `grad_scale` is ignored before torch 2.13.
            arrays = self.master[part], gradient[part].mul_(shrinking), self._mean[part], self._square[part]
            _adamw(arrays, number, rate, decay)
            self._working[part].copy_(self.master[part])

        self._pool.map(update, self._parts)
        return True

    def weights(self) -> dict[str, np.ndarray]:
        return self._named(self.master, "")

    def _named(self, flat: Tensor, prefix: str) -> dict[str, np.ndarray]:
        return {
            prefix + name: view.numpy()
            for name, view in zip(self.parameters, self._views(flat.cpu()), strict=True)
        }

    def state(self) -> dict[str, np.ndarray]:
        return self.weights() | self._named(self._mean, "mean:") | self._named(self._square, "square:")

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """From a `state`, or from weights alone."""
        for flat, prefix in ((self.master, ""), (self._mean, "mean:"), (self._square, "square:")):
            for name, view in zip(self.parameters, self._views(flat), strict=True):
                if prefix + name in arrays:
                    view.copy_(torch.from_numpy(arrays[prefix + name]))
        self._working.copy_(self.master)
