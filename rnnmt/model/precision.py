"""Reduced precision for decoding: the network's linear layers are swapped for faster ones."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from rnnmt.errors import UsageError
from rnnmt.model.hardware import has_feature, native_bfloat16
from rnnmt.model.network import Network


class PackedLinear(nn.Module):
    """A bfloat16 layer whose weight is laid out for oneDNN once, rather than at every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), 256)
        self._bias = None if bias is None else bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(inputs, self._weight, self._bias, "none", [], "")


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
        kind = torch.int8 if has_feature("avx512_vnni") else torch.float32
        self._weight, self._scales = rows.T.contiguous().to(kind), scales.T
        self._bias = torch.zeros(len(weight)) if bias is None else bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        rows, scales = quantize(inputs.flatten(0, -2))
        multiply = torch._int_mm if self._weight.dtype == torch.int8 else torch.mm
        products = multiply(rows.to(self._weight.dtype), self._weight).float().mul_(scales)
        return torch.addcmul(self._bias, products, self._scales, out=products).view(*inputs.shape[:-1], -1)


def fastest_precision(device: torch.device) -> str:
    """Without AVX-512 both reduced types are slower than float32, and on a GPU decoding waits on launches."""
    if device.type != "cpu":
        return "float32"
    if native_bfloat16(device):
        return "bfloat16"
    return "int8" if has_feature("avx512_vnni") else "float32"


def for_decoding(network: Network, precision: str, device: torch.device) -> Network:
    """Turn a float32 `network` into one that can only decode."""
    if precision == "int8" and device.type != "cpu":
        raise UsageError("--precision int8 needs --device cpu")
    network.requires_grad_(False).to(device, torch.bfloat16 if precision == "bfloat16" else torch.float32)
    if precision == "int8":
        swap_linear_layers(network, Int8Linear)
        network.output_layer = Int8Linear(network.embeddings, network.output_bias)
    elif precision == "bfloat16" and device.type == "cpu" and native_bfloat16(device):
        swap_linear_layers(network.decoder, PackedLinear)  # the encoder keeps its fused kernel
        network.output_layer = PackedLinear(network.embeddings, network.output_bias)
    return network


def swap_linear_layers(root: nn.Module, faster: Callable[[Tensor, Tensor | None], nn.Module]) -> None:
    for parent in list(root.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, faster(child.weight, child.bias))
