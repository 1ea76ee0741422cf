"""What this process may use of the machine."""

import ctypes
import os
import sys


def core_share() -> int:
    """The cores that this process may run on, divided among the processes that torchrun started here."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))


def limit_cached_kernels() -> None:
    """oneDNN and PyTorch each keep a kernel for the last 1,024 shapes, which comes to over a gigabyte."""
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "320")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def return_freed_memory() -> None:
    """Hand glibc's free pages back, after work whose blocks will not be wanted again."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "gnu_get_libc_version"):
        libc.malloc_trim(0)


def keep_freed_memory() -> None:
    """Have glibc reuse large freed blocks; by default every big tensor is paged in afresh."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "gnu_get_libc_version"):
        trim_threshold, mmap_threshold = -1, -3
        libc.mallopt(trim_threshold, 256 << 20)
        libc.mallopt(mmap_threshold, 32 << 20)
