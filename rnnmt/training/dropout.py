"""Dropout masks."""

import numpy as np
import torch
from torch import Tensor

from rnnmt.model.cells import Drop, keep_all


class MaskPool:
    """Masks are slices of one pool: on a CPU, drawing each afresh would cost a fifth of the training time."""

    SIZE = 1 << 21

    def __init__(self, rate: float, seed: int, like: Tensor) -> None:
        kept = np.random.default_rng(seed).random(self.SIZE, np.float32) >= rate
        self._pool = (torch.from_numpy(kept) / (1 - rate)).to(like)
        self._rate = rate

    def dropout(self, random: np.random.Generator) -> Drop:
        def drop(values: Tensor) -> Tensor:
            count = values.numel()
            pool = self._pool if 2 * count <= self.SIZE else self._pool.repeat(2 * count // self.SIZE + 1)
            start = int(random.integers(len(pool) - count))
            return values * pool[start : start + count].view(values.shape)

        return drop if self._rate else keep_all
