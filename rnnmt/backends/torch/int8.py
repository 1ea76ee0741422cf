"""A linear layer in 8-bit integers, in plain PyTorch."""

from typing import Any

import torch
from torch import Tensor, nn

from rnnmt.machine import has_feature

# The integer product misreads a lone row or column whose strides are unusual, which `contiguous` lets pass.
_ROW_MAJOR: dict[str, Any] = {"memory_format": torch.contiguous_format, "copy": True}


def quantize(values: Tensor) -> tuple[Tensor, Tensor]:
    """Rows of whole numbers up to 127, and their scales. So no sentence depends on its neighbours."""
    scales = values.abs().amax(1, keepdim=True).clamp_(min=1e-12).div_(127)
    return (values / scales).round_(), scales


class Int8Linear(nn.Module):
    """Multiplies 8-bit inputs by 8-bit weights; takes and returns float32."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        rows, scales = quantize(weight.detach())
        # Without VNNI, PyTorch's integer product is 40 times slower than one of the same numbers as floats.
        kind = torch.int8 if has_feature("avx512_vnni") and hasattr(torch, "_int_mm") else torch.float32
        self._weight, self._scales = rows.T.to(kind, **_ROW_MAJOR), scales.T
        self._bias = torch.zeros(len(weight)) if bias is None else bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        rows, scales = quantize(inputs.flatten(0, -2))
        multiply = torch._int_mm if self._weight.dtype == torch.int8 else torch.mm
        products = multiply(rows.to(self._weight.dtype, **_ROW_MAJOR), self._weight).float().mul_(scales)
        return torch.addcmul(self._bias, products, self._scales, out=products).view(*inputs.shape[:-1], -1)
