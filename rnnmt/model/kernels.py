"""Compiled stand-ins for int8 decoding, from kernels.c. Without a compiler or AVX-512 VNNI, none is used.

A search step is many small operations, and PyTorch spends five times as long around the products as in them.
"""

import ctypes
import functools
import importlib.util
from typing import NamedTuple

import torch
from torch import Tensor, nn

from rnnmt.model.attention import Attention, Memory
from rnnmt.model.hardware import has_feature
from rnnmt.model.int8 import quantize
from rnnmt.model.recurrent import CellState

_PANEL = 64
_BIAS = 1  # its place in a row of the table


@functools.cache
def _library() -> ctypes.CDLL | None:
    built = importlib.util.find_spec("rnnmt.model._kernels")
    return ctypes.CDLL(built.origin) if built and has_feature("avx512_vnni") else None


def available() -> bool:
    return _library() is not None


def _call(name: str, *arguments: Tensor | int) -> None:
    words = (each.data_ptr() if isinstance(each, Tensor) else each for each in arguments)
    getattr(_library(), name)(*map(ctypes.c_int64, words))


class Layers(NamedTuple):
    """Linear layers of one shape, each for its own equal share of the input's rows."""

    panels: Tensor  # [layers, panels, words, 64]
    slots: Tensor  # [shares]: which layer each uses
    width: int

    @classmethod
    def of(cls, table: Tensor, ids: Tensor) -> "Layers":
        """A layer for each row of `ids`, whose outputs are those rows of `table`."""
        whole = nn.functional.pad(ids, (0, -ids.shape[1] % _PANEL)).contiguous()
        panels = table.new_empty(len(ids), whole.shape[1] // _PANEL, table.shape[1], _PANEL)
        _call("pack", table, table.shape[1], whole, whole.numel(), panels)
        return cls(panels, torch.arange(len(ids)), ids.shape[1])

    def select(self, sentences: Tensor) -> "Layers":
        return self._replace(slots=self.slots[sentences])

    def __call__(self, inputs: Tensor) -> Tensor:
        shares, size = len(self.slots), inputs.shape[-1]
        outputs = inputs.new_empty(*inputs.shape[:-1], self.width)
        rows = inputs.numel() // size // shares
        _call("linear", inputs.contiguous(), shares, rows, size, self.panels, self.slots, self.width, outputs)
        return outputs


class Linear(nn.Module):
    """The same as `int8.Int8Linear`."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        rows, scales = quantize(nn.functional.pad(weight.detach(), (0, -weight.shape[1] % 4)))
        biases = torch.zeros_like(scales) if bias is None else bias.detach()[:, None]
        starts = -128 * rows.sum(1, keepdim=True).int()
        parts = (scales, biases, starts, rows.to(torch.int8))
        self._table = torch.cat([part.view(torch.int32) for part in parts], 1)
        self._whole = Layers.of(self._table, torch.arange(len(weight))[None])

    def forward(self, inputs: Tensor) -> Tensor:
        return self._whole(inputs)

    def parts(self, ids: Tensor, biases: Tensor) -> Layers:
        """For each sentence, a layer with only the outputs `ids` [sentences, n], and with new `biases`."""
        layers = Layers.of(self._table, ids)
        whole = nn.functional.pad(biases, (0, -ids.shape[1] % _PANEL))
        layers.panels[:, :, _BIAS] = whole.view(torch.int32).view(len(ids), -1, _PANEL)
        return layers


def lstm(from_input: Tensor, from_state: Tensor, state: CellState) -> CellState:
    """The same as `recurrent.lstm`, for gates that come from `Linear`."""
    assert state.cell is not None and from_input.stride(1) == 1
    before = state.cell.contiguous()
    hidden, cell = torch.empty_like(before), torch.empty_like(before)
    _call(
        "lstm", from_input, from_input.stride(0), from_state.contiguous(), before, *before.shape, hidden, cell
    )
    return CellState(hidden, cell)


class DotAttention(Attention):
    """The same as a `plain` attention whose score is a dot product. Its memory has the keys transposed."""

    def __init__(self, plain: Attention) -> None:
        super().__init__(0, plain.heads)
        self.key, self.query = plain.key, plain.query

    def remember(self, keys: Tensor, values: Tensor, real: Tensor) -> Memory:
        memory = super().remember(keys, values, real)
        return memory._replace(keys=memory.keys.mT.contiguous())

    def forward(self, queries: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        sentences, heads, length, size = memory.values.shape
        rows = queries.numel() // (sentences * heads * size)
        contexts, weights = (
            queries.new_empty(queries.shape),
            queries.new_empty(sentences, heads, rows, length),
        )
        bias = memory.bias.expand_as(weights)
        source: list[Tensor | int] = [memory.keys, memory.values, bias, *bias.stride()[:3]]
        _call(
            "attend", queries.contiguous(), *source, sentences, rows, heads, length, size, contexts, weights
        )
        return contexts, weights
