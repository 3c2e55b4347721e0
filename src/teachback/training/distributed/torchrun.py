"""Data-parallel training: torchrun starts this module once for each device.

The text is encoded before they start, and they map the same files.
"""

import json
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import torch
import torch.distributed as distributed

from teachback.errors import Stopped, UserError, exhaustion_explained
from teachback.events import Advance
from teachback.training.checkpoints import load_state
from teachback.training.device import count_gpus
from teachback.training.distributed import child
from teachback.training.distributed.process_group import ProcessGroup
from teachback.training.loop import Trainer
from teachback.training.spec import Progress, TrainingContext, TrainingSpec
from teachback.training.starting_point import first_model

_EVENT = "teachback-event "
_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


def train_in_parallel(spec: TrainingSpec, context: TrainingContext, processes: int) -> Progress:
    threads = max(1, context.runtime.cores // processes)
    runtime = context.runtime.model_copy(update={"threads": threads})
    spec_file, log = context.scratch / "spec.pickle", context.scratch / "torchrun.log"
    spec_file.write_bytes(pickle.dumps((spec, runtime, context.resume)))  # as multiprocessing would
    # They meet through files, because PyTorch's TCP store listens on every interface.
    command = [
        *(sys.executable, "-P", "-m", "torch.distributed.run", f"--nproc-per-node={processes}"),
        *("--rdzv-backend=c10d", "--rdzv-conf=store_type=file", "--local-addr=127.0.0.1"),
        f"--rdzv-endpoint={context.scratch / 'rendezvous'}",
        *("--module", "teachback.training.distributed.torchrun", str(spec_file)),
    ]
    environment = {
        "GLOO_SOCKET_IFNAME": _LOOPBACK,
        "NCCL_SOCKET_IFNAME": _LOOPBACK,
        "OMP_NUM_THREADS": str(threads),
        "PYTHONSAFEPATH": "1",
        "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
    }
    errors: list[UserError] = []
    with ExitStack() as bars:
        listeners = {
            "note": context.events.note,
            "warn": context.events.warn,
            "measure": context.events.measure,
            "error": lambda message: errors.append(UserError(message)),
            "stopped": lambda message: errors.append(Stopped(message)),
        }

        def read(line: str) -> None:
            if line.startswith(_EVENT):
                kind, *values = json.loads(line.removeprefix(_EVENT))
                if kind == "progress":
                    listeners["advance"] = bars.enter_context(context.events.progress(*values))
                else:
                    listeners[kind](*values)  # type: ignore[operator]

        status, _ = child.run_child(command, environment, log, read)
    if status:
        raise errors[0] if errors else child.failure("a training process", status, log)
    return load_state({}, context.resume)


def _send(*event: object) -> None:
    os.write(sys.stdout.fileno(), f"{_EVENT}{json.dumps(event)}\n".encode())


class _Relay:
    """Sends rank 0's events to the process that started torchrun."""

    def __init__(self, group: ProcessGroup) -> None:
        self._send = _send if group.is_main else lambda *event: None

    def note(self, message: str) -> None:
        self._send("note", message)

    def warn(self, message: str) -> None:
        self._send("warn", message)

    def measure(self, update: int, values: Mapping[str, float]) -> None:
        self._send("measure", update, values)

    @contextmanager
    def progress(self, total: int, unit: str) -> Iterator[Advance]:
        self._send("progress", total, unit)
        yield lambda amount: self._send("advance", amount)


def _work(spec_file: Path) -> None:
    spec, runtime, resume = pickle.loads(spec_file.read_bytes())
    group = ProcessGroup(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    if gpus := count_gpus(runtime):
        torch.cuda.set_device(group.rank)
    distributed.init_process_group(
        "cpu:gloo,cuda:nccl" if gpus else "gloo",
        store=distributed.FileStore(str(spec_file.with_name("store")), group.size),  # type: ignore[attr-defined]
        rank=group.rank,
        world_size=group.size,
    )
    context = TrainingContext(runtime, spec_file.parent, resume, _Relay(group))
    Trainer(first_model(spec).placed(runtime), spec, context, group).train()
    distributed.destroy_process_group()


if __name__ == "__main__":
    child.hold_lifeline(stop=lambda: os.kill(os.getpid(), signal.SIGTERM))
    try:
        with exhaustion_explained():
            _work(Path(sys.argv[1]))
    except UserError as error:
        _send("stopped" if isinstance(error, Stopped) else "error", str(error))
        os._exit(1)
    except Exception:
        _send("error", f"a training process failed:\n{traceback.format_exc()}")
        os._exit(1)
