"""Sets PyTorch up for this machine."""

import ctypes
import platform

import torch

from teachback.config.models import Architecture, Runtime
from teachback.errors import UserError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_NARROWEST_FOR_BFLOAT16 = 128  # on a CPU; below it, converting costs more than it saves


def count_gpus(runtime: Runtime) -> int:
    gpus = 0 if runtime.device == "cpu" else torch.cuda.device_count()
    if runtime.device == "cuda" and not gpus:
        raise UserError("runtime.device is cuda, but PyTorch finds no GPU; set it to auto or cpu")
    return gpus


def count_processes(runtime: Runtime) -> int:
    gpus = count_gpus(runtime)
    if gpus and (runtime.processes or 0) > gpus:
        raise UserError(f"runtime.processes is {runtime.processes}, for {gpus} GPUs; remove it")
    return runtime.processes or gpus or 1


def prepare_device(runtime: Runtime) -> torch.device:
    if runtime.threads:
        torch.set_num_threads(runtime.threads)
    if count_gpus(runtime):
        return torch.device("cuda")
    torch.set_flush_denormal(True)  # tiny probabilities would take the CPU's slow path
    _keep_freed_memory()
    return torch.device("cpu")


def describe_devices(runtime: Runtime) -> str:
    gpus = [torch.cuda.get_device_name(index) for index in range(count_gpus(runtime))]
    devices = ", ".join(gpus) or f"{runtime.cores} CPU cores"
    return f"PyTorch {torch.__version__} on {devices}; processes: {count_processes(runtime)}"


def product_precision(runtime: Runtime, shape: Architecture) -> torch.dtype:
    """For matrix products: bfloat16 where it is faster. Weights and their sums stay float32."""
    if count_gpus(runtime):
        is_faster = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        can_tell = hasattr(torch.cpu, "get_capabilities")  # older PyTorch cannot
        is_native = can_tell and torch.cpu.get_capabilities().get("avx512_bf16", False)
        is_faster = is_native and shape.width >= _NARROWEST_FOR_BFLOAT16
    return torch.bfloat16 if runtime.mixed_precision and is_faster else torch.float32


def _keep_freed_memory() -> None:
    """glibc would hand each large tensor back to the kernel, and fault it in again next update."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
