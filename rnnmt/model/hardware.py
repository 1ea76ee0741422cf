"""The device, and how work is spread over a processor's cores."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from rnnmt.config import Hardware
from rnnmt.errors import UsageError
from rnnmt.machine import core_share

T = TypeVar("T")
R = TypeVar("R")


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name != "cpu" and not getattr(torch, name).is_available():
        raise UsageError(
            f"--device {name} is not available to this PyTorch on this machine: use --device cpu"
        )
    if name == "cuda":  # our weights are views of the optimiser's buffer, which cuDNN copies at each call
        warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")
    return torch.device(name)


def has_feature(name: str) -> bool:
    """Whether the processor has an x86 extension, and PyTorch's oneDNN is there to use it."""
    return torch.backends.mkldnn.is_available() and bool(torch.cpu.get_capabilities().get(name))


def native_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and has_feature("avx512_bf16")


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call resets its count, so let that happen first
    torch.set_num_threads(count)


class Lanes:
    """Runs batches side by side. Recurrent layers are many small operations, which cores share badly."""

    def __init__(self, hardware: Hardware, most: int) -> None:
        """Python's lock limits how many lanes pay; beyond `most`, cores share a lane's operations."""
        self.device = choose_device(hardware.device)
        self.threads = hardware.threads or core_share()
        on_cpu = self.device.type == "cpu"
        self.count = max(n for n in range(1, most + 1) if self.threads % n == 0) if on_cpu else 1
        self._pool = ThreadPoolExecutor(
            self.count, initializer=_use_threads, initargs=(self.threads // self.count,)
        )

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        if len(items) > 1 and self.count > 1:
            return list(self._pool.map(function, items))
        # A lone item is too small to share: on a busy machine its threads would mostly wait for each other.
        _use_threads(self.threads // self.count)
        return [function(item) for item in items]
