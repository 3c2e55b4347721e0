"""Sets PyTorch up for this machine."""

import ctypes
import platform
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import torch
from numpy.typing import NDArray

from teachback.config.models import Architecture, Runtime
from teachback.errors import UserError

_T = TypeVar("_T")

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_NARROWEST_FOR_BFLOAT16 = 128  # on a CPU; below it, converting costs more than it saves
_GPU_PASS_TOKENS = 65536
_FIRST_WITH_TENSOR_CORES = (7, 0)  # Volta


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
        _require_usable_gpu()
        torch.set_float32_matmul_precision("high" if runtime.mixed_precision else "highest")  # TF32
        return torch.device("cuda")
    torch.set_flush_denormal(True)  # tiny probabilities would take the CPU's slow path
    _keep_freed_memory()
    return torch.device("cpu")


def pass_tokens(runtime: Runtime) -> int:
    """To begin with. Training halves it whenever a GPU's memory runs out."""
    return runtime.micro_batch_tokens or (_GPU_PASS_TOKENS if count_gpus(runtime) else 4096)


def on_device(device: torch.device, *arrays: NDArray[Any]) -> list[torch.Tensor]:
    return [torch.from_numpy(each).to(device, non_blocking=True) for each in arrays]


@cache
def compiled(function: Callable[..., _T]) -> Callable[..., _T]:
    """Sizes are symbolic from the start: finding which vary would use up the recompilations."""
    return torch.compile(function, dynamic=True)


def describe_devices(runtime: Runtime) -> str:
    gpus = [torch.cuda.get_device_name(index) for index in range(count_gpus(runtime))]
    devices = ", ".join(gpus) or f"{runtime.cores} CPU cores"
    return f"PyTorch {torch.__version__} on {devices}; processes: {count_processes(runtime)}"


def product_precision(runtime: Runtime, shape: Architecture) -> torch.dtype:
    """For matrix products: 16 bits where that is faster. Weights and their sums stay float32."""
    if not runtime.mixed_precision:
        return torch.float32
    if count_gpus(runtime):
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return torch.bfloat16
        has_tensor_cores = torch.cuda.get_device_capability() >= _FIRST_WITH_TENSOR_CORES
        return torch.float16 if has_tensor_cores else torch.float32
    can_tell = hasattr(torch.cpu, "get_capabilities")  # older PyTorch cannot
    is_native = can_tell and torch.cpu.get_capabilities().get("avx512_bf16", False)
    is_faster = is_native and shape.width >= _NARROWEST_FOR_BFLOAT16
    return torch.bfloat16 if is_faster else torch.float32


def _require_usable_gpu() -> None:
    try:
        torch.ones(1, device="cuda").add_(1).item()
    except RuntimeError as error:
        raise UserError(
            f"PyTorch finds a GPU but cannot use it ({str(error).splitlines()[0]}); free it, "
            "install a PyTorch build that suits it and its driver, or set runtime.device to cpu"
        ) from None


def _keep_freed_memory() -> None:
    """glibc would hand each large tensor back to the kernel, and fault it in again next update."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
