"""Runs one of fairseq's commands, unchanged, on a Python and a PyTorch that came after it.

The adjustments are made on import, so that the processes which fairseq spawns have them too.
"""

import atexit
import dataclasses
import os
import queue
import sys
import threading
import warnings
from contextlib import suppress
from functools import partial
from importlib import import_module
from tempfile import TemporaryDirectory
from typing import Any

import torch

from teachback.fairseq import installation
from teachback.training.distributed import child

_dataclass = dataclasses.dataclass


def _dataclass_that_can_be_a_default(cls: type | None = None, /, **options: Any) -> Any:
    """Since 3.11 a field's default must be hashable, and fairseq's configurations are not."""
    if cls is None:
        return lambda cls: _dataclass_that_can_be_a_default(cls, **options)
    made: Any = _dataclass(cls, **options)
    if cls.__module__.startswith("fairseq.") and made.__hash__ is None:
        made.__hash__ = object.__hash__
    return made


def _stop_reading_ahead() -> None:
    """fairseq abandons these threads, and one still inside PyTorch aborts a finished process."""
    threads: list[Any] = threading.enumerate()
    for reader in (each for each in threads if type(each).__name__ == "BackgroundConsumer"):
        reader._max_len = 0
        while reader.is_alive():
            with suppress(queue.Empty):
                reader._queue.get(timeout=0.01)


def _keep_to_loopback(folder: str) -> None:
    """One machine's processes meet through a file: PyTorch's TCP store listens everywhere.

    A run that the user spreads over several machines does not come through this function.
    """
    utils: Any = import_module("fairseq.distributed.utils")
    infer = utils._infer_single_node_init

    def infer_privately(config: Any) -> None:
        infer(config)
        config.distributed_init_method = f"file://{folder}/rendezvous"
        loopback = "lo0" if sys.platform == "darwin" else "lo"
        os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)

    utils._infer_single_node_init = infer_privately


atexit.register(_stop_reading_ahead)
dataclasses.dataclass = _dataclass_that_can_be_a_default
sys.path.insert(0, str(installation.folder()))
# Its checkpoints hold Python objects, which PyTorch no longer loads unasked.
os.environ.setdefault("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
# A post-norm encoder decodes through this kernel, which must now be told that its mask is padding.
torch._transformer_encoder_layer_fwd = partial(torch._transformer_encoder_layer_fwd, mask_type=1)

if __name__ == "__main__":
    if installation.SUPERVISED in os.environ:
        child.hold_lifeline(stop=child.die)
    warnings.simplefilter("ignore")  # pages of deprecations, which no user can act on
    tool = sys.argv.pop(1)
    sys.argv[0] = f"fairseq-{tool}"
    command = import_module(f"fairseq_cli.{tool}")
    with TemporaryDirectory() as private:
        _keep_to_loopback(private)
        command.cli_main()
