"""Data-parallel training: torchrun starts this module once for each device.

The text is encoded before they start, and those of one node map the same files.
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
from teachback.files import replacing
from teachback.training.checkpoints import STATE, load_state
from teachback.training.device import count_gpus
from teachback.training.distributed import child
from teachback.training.distributed.nodes import Nodes, ShareDone
from teachback.training.distributed.process_group import ProcessGroup
from teachback.training.loop import Trainer
from teachback.training.spec import Progress, TrainingContext, TrainingSpec
from teachback.training.starting_point import first_model

_EVENT = "teachback-event "
_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
_SECONDS_FOR_NODES_TO_MEET = 7200  # each must be scheduled, pull the image, and encode the text


def train_in_parallel(spec: TrainingSpec, context: TrainingContext, processes: int) -> Progress:
    threads = max(1, context.runtime.cores // processes)
    runtime = context.runtime.model_copy(update={"threads": threads})
    spec_file, log = context.scratch / "spec.pickle", context.scratch / "torchrun.log"
    spec_file.write_bytes(pickle.dumps((spec, runtime, context.resume)))  # as multiprocessing would
    nodes, environment = Nodes.from_environment(), {"OMP_NUM_THREADS": str(threads)}
    if nodes.count > 1:  # torchrun finds the first node's address in the environment
        meeting = [f"--rdzv-conf=timeout={_SECONDS_FOR_NODES_TO_MEET}"]
    else:  # through files, because PyTorch's TCP store listens on every interface
        meeting = ["--rdzv-backend=c10d", "--rdzv-conf=store_type=file", "--local-addr=127.0.0.1"]
        meeting += [f"--rdzv-endpoint={context.scratch / 'rendezvous'}"]
        environment |= dict.fromkeys(["GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"], _LOOPBACK)
        environment["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"
    environment["PYTHONSAFEPATH"] = "1"
    command = [
        *(sys.executable, "-P", "-m", "torch.distributed.run", f"--nproc-per-node={processes}"),
        *(*meeting, "--module", "teachback.training.distributed.torchrun", str(spec_file)),
    ]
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
    if nodes.rank:
        raise ShareDone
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
    local_rank, nodes = int(os.environ["LOCAL_RANK"]), Nodes.from_environment()
    if gpus := count_gpus(runtime):
        torch.cuda.set_device(local_rank)
    backend = "cpu:gloo,cuda:nccl" if gpus else "gloo"
    if nodes.count > 1:
        distributed.init_process_group(backend)
        _spread_state(resume / STATE, group, is_keeper=nodes.rank > 0 and local_rank == 0)
    else:
        store = distributed.FileStore(str(spec_file.with_name("store")), group.size)  # type: ignore[attr-defined]
        distributed.init_process_group(backend, store=store, rank=group.rank, world_size=group.size)
    context = TrainingContext(runtime, spec_file.parent, resume, _Relay(group))
    Trainer(first_model(spec).placed(runtime), spec, context, group).train()
    distributed.destroy_process_group()


def _spread_state(file: Path, group: ProcessGroup, is_keeper: bool) -> None:
    """Only the first node has saved work. One process on each other node keeps a copy."""
    size = file.stat().st_size if group.is_main and file.exists() else 0
    if size := int(group.sum(torch.tensor(size))):
        if group.is_main:
            content = torch.from_file(str(file), size=size, dtype=torch.uint8)
        else:
            content = torch.empty(size, dtype=torch.uint8)
        distributed.broadcast(content, 0)
        if is_keeper:
            with replacing(file) as partial:
                content.numpy().tofile(partial)
        group.any(False)  # nobody reads it before it is whole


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
