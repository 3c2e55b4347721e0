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

from teachback.errors import UserError, exhaustion_explained
from teachback.events import Advance
from teachback.training import child
from teachback.training.checkpoints import load_state
from teachback.training.course import Course, Progress, Site
from teachback.training.device import prepare_device
from teachback.training.loop import Trainer
from teachback.training.starting_point import first_model
from teachback.training.team import Team

_EVENT = "teachback-event "
_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


def train_in_parallel(course: Course, site: Site, processes: int) -> Progress:
    threads = max(1, site.runtime.cores // processes)
    runtime = site.runtime.model_copy(update={"threads": threads})
    orders, log = site.scratch / "course.pickle", site.scratch / "torchrun.log"
    orders.write_bytes(pickle.dumps((course, runtime, site.resume)))  # as multiprocessing would
    # They meet through files, because PyTorch's TCP store listens on every interface.
    command = [
        *(sys.executable, "-P", "-m", "torch.distributed.run", f"--nproc-per-node={processes}"),
        *("--rdzv-backend=c10d", "--rdzv-conf=store_type=file", "--local-addr=127.0.0.1"),
        f"--rdzv-endpoint={site.scratch / 'rendezvous'}",
        *("--module", "teachback.training.torchrun", str(orders)),
    ]
    environment = {
        "GLOO_SOCKET_IFNAME": _LOOPBACK,
        "NCCL_SOCKET_IFNAME": _LOOPBACK,
        "OMP_NUM_THREADS": str(threads),
        "PYTHONSAFEPATH": "1",
        "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
    }
    errors: list[str] = []
    with ExitStack() as bars:
        listeners = {
            "note": site.events.note,
            "warn": site.events.warn,
            "measure": site.events.measure,
            "error": errors.append,
        }

        def read(line: str) -> None:
            if line.startswith(_EVENT):
                kind, *values = json.loads(line.removeprefix(_EVENT))
                if kind == "progress":
                    listeners["advance"] = bars.enter_context(site.events.progress(*values))
                else:
                    listeners[kind](*values)  # type: ignore[operator]

        status, _ = child.run_child(command, environment, log, read)
    if status:
        raise UserError(errors[0]) if errors else child.failure("a training process", status, log)
    return load_state({}, site.resume)


def _send(*event: object) -> None:
    os.write(sys.stdout.fileno(), f"{_EVENT}{json.dumps(event)}\n".encode())


class _Relay:
    """Sends the leader's events to the process that started the team."""

    def __init__(self, team: Team) -> None:
        self._send = _send if team.leads else lambda *event: None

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


def _work(orders: Path) -> None:
    course, runtime, resume = pickle.loads(orders.read_bytes())
    team = Team(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    device = prepare_device(runtime)
    if device.type == "cuda":
        torch.cuda.set_device(team.rank)
    distributed.init_process_group(
        "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo",
        store=distributed.FileStore(str(orders.with_name("team")), team.size),  # type: ignore[attr-defined]
        rank=team.rank,
        world_size=team.size,
    )
    site = Site(runtime, orders.parent, resume, _Relay(team))
    Trainer(first_model(course).to(device), course, site, team).train()
    distributed.destroy_process_group()


if __name__ == "__main__":
    child.hold_lifeline(stop=lambda: os.kill(os.getpid(), signal.SIGTERM))
    try:
        with exhaustion_explained():
            _work(Path(sys.argv[1]))
    except UserError as error:
        _send("error", str(error))
        os._exit(1)
    except Exception:
        _send("error", f"a training process failed:\n{traceback.format_exc()}")
        os._exit(1)
