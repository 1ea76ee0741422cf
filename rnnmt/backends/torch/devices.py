"""Setting torch up for a device."""

import timeit
import warnings

import torch

from rnnmt.backends.pool import ThreadPool
from rnnmt.errors import UsageError


def open_device(name: str, precision: str) -> torch.device:
    if name != "cpu" and not getattr(torch, name).is_available():
        raise UsageError(
            f"--device {name} is not available to this PyTorch on this machine: use --device cpu"
        )
    if name == "cuda":  # our weights are views of the optimiser's buffer, which cuDNN copies at each call
        warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")
        if precision == "float32":  # by default cuDNN rounds its recurrent layers' products to TF32
            torch.backends.cudnn.allow_tf32 = False
    return torch.device(name)


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call resets its count, so let that happen first
    torch.set_num_threads(count)


def gigaflops(device: torch.device, dtype: torch.dtype) -> float:
    """The best rate at which one thread multiplies matrices. It takes a few hundredths of a second."""
    _use_threads(1)
    matrix = torch.ones(512, 512, device=device, dtype=dtype)
    return 2 * 512**3 / min(timeit.repeat(lambda: float((matrix @ matrix)[0, 0]), number=1, repeat=12)) / 1e9


def thread_pool(device: torch.device, threads: int, most_workers: int) -> ThreadPool:
    return ThreadPool(threads, most_workers if device.type == "cpu" else 1, _use_threads)
