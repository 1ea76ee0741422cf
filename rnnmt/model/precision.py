"""Reduced precision for decoding: the network's linear layers are swapped for faster ones."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from rnnmt.errors import UsageError
from rnnmt.model import kernels
from rnnmt.model.attention import Dot, General
from rnnmt.model.hardware import has_feature, native_bfloat16
from rnnmt.model.int8 import Int8Linear
from rnnmt.model.network import Network
from rnnmt.model.recurrent import Recurrent


class PackedLinear(nn.Module):
    """A bfloat16 layer whose weight is laid out for oneDNN once, rather than at every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), 256)
        self._bias = None if bias is None else bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(inputs, self._weight, self._bias, "none", [], "")


def fastest_precision(device: torch.device) -> str:
    """Without AVX-512 both reduced types are slower than float32, and on a GPU decoding waits on launches."""
    if device.type != "cpu":
        return "float32"
    if native_bfloat16(device) and not kernels.available():
        return "bfloat16"
    return "int8" if has_feature("avx512_vnni") else "float32"


def for_decoding(network: Network, precision: str, device: torch.device) -> Network:
    """Turn a float32 `network` into one that can only decode."""
    if precision == "int8" and device.type != "cpu":
        raise UsageError("--precision int8 needs --device cpu")
    network.requires_grad_(False).to(device, torch.bfloat16 if precision == "bfloat16" else torch.float32)
    if precision == "int8" and kernels.available():
        _use_kernels(network)
    elif precision == "int8":
        swap_linear_layers(network, Int8Linear)
        network.output_layer = Int8Linear(network.embeddings, network.output_bias)
    elif precision == "bfloat16" and device.type == "cpu" and native_bfloat16(device):
        swap_linear_layers(network.decoder, PackedLinear)  # the encoder keeps its fused kernel
        network.output_layer = PackedLinear(network.embeddings, network.output_bias)
    return network


def _use_kernels(network: Network) -> None:
    swap_linear_layers(network, kernels.Linear)
    network.output_layer = kernels.Linear(network.embeddings, network.output_bias)
    for layer in network.modules():
        if isinstance(layer, Recurrent) and layer.is_lstm:
            layer.rule = kernels.lstm
    if type(attention := network.decoder.attention) in (Dot, General):
        assert attention
        network.decoder.attention = kernels.DotAttention(attention)


def swap_linear_layers(root: nn.Module, faster: Callable[[Tensor, Tensor | None], nn.Module]) -> None:
    for parent in list(root.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, faster(child.weight, child.bias))
