"""Shares this machine's GPUs among the stages that run at once."""

import os

from teachback.config.models import Runtime

VISIBLE = "CUDA_VISIBLE_DEVICES"


def gpu_shares(runtime: Runtime) -> list[str]:
    """A value of VISIBLE for each of those stages, or nothing if there is nothing to share out."""
    at_once = runtime.stages_at_once
    if at_once == 1 or runtime.device == "cpu":
        return []
    import ctranslate2  # PyTorch would take seconds to tell

    count = ctranslate2.get_cuda_device_count()
    named = os.environ.get(VISIBLE)
    gpus = named.split(",")[:count] if named else list(map(str, range(count)))
    if len(gpus) < at_once:
        return [gpus[place % len(gpus)] for place in range(at_once)] if gpus else []
    return [",".join(gpus[place::at_once]) for place in range(at_once)]
