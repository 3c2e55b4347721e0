"""Sets PyTorch up for this machine."""

import ctypes
import platform
from contextlib import AbstractContextManager

import torch

from teachback.config.models import Runtime
from teachback.errors import UserError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def prepare_device(runtime: Runtime) -> torch.device:
    if runtime.threads:
        torch.set_num_threads(runtime.threads)
    if runtime.device != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if runtime.device == "cuda":
        raise UserError("runtime.device is cuda, but PyTorch finds no GPU; set it to auto or cpu")
    torch.set_flush_denormal(True)  # tiny probabilities would take the CPU's slow path
    _keep_freed_memory()
    return torch.device("cpu")


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """bf16 on a GPU that has it. Weights and optimiser state stay float32."""
    use_bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=use_bf16)


def _keep_freed_memory() -> None:
    """glibc would hand each large tensor back to the kernel, and fault it in again next update."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
