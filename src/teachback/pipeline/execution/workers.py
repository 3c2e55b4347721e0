"""A process for each stage, forked from one that has done the slow imports already."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

import psutil

from teachback.config.models import Runtime

_FORK_SERVER_DIED = 255  # the exit status that multiprocessing then gives

VISIBLE = "CUDA_VISIBLE_DEVICES"


class Workers:
    def __init__(
        self, work: Callable[[str], object], preload: Sequence[str], gpus: Sequence[str] = ()
    ) -> None:
        """Each of `gpus` is one running stage's share of them."""
        os.environ["PYTHONSAFEPATH"] = "1"  # a file in the workspace must not pass for a module
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(list(preload))
        self._work, self._free_gpus = work, list(gpus)
        self._gpus_of: dict[str, str] = {}
        self.running: dict[str, BaseProcess] = {}

    def start(self, name: str) -> None:
        if self._free_gpus:
            self._gpus_of[name] = self._free_gpus.pop(0)
        arguments = self._work, name, self._gpus_of.get(name)
        process = self._context.Process(target=_work_while_wanted, args=arguments)
        process.start()
        self.running[name] = process

    def any_ends_within(self, seconds: float | None) -> bool:
        return bool(wait([process.sentinel for process in self.running.values()], seconds))

    def wait(self) -> tuple[str, int]:
        """The next stage to end, and its exit status: negative if a signal killed it."""
        names = {process.sentinel: name for name, process in self.running.items()}
        name = names[wait(names)[0]]  # type: ignore[index]
        process = self.running[name]
        process.join()
        if process.exitcode == _FORK_SERVER_DIED:  # the stage may still be saving
            with suppress(psutil.NoSuchProcess):
                orphan = psutil.Process(process.pid)
                while orphan.status() != psutil.STATUS_ZOMBIE:
                    psutil.wait_procs([orphan], timeout=0.1)
        if name in self._gpus_of:
            self._free_gpus.append(self._gpus_of.pop(name))
        return name, self.running.pop(name).exitcode or 0

    def ask_to_stop(self) -> None:
        for process in self.running.values():
            process.terminate()


# Shares this machine's GPUs among the stages that run at once.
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


def _work_while_wanted(work: Callable[[str], object], name: str, gpus: str | None) -> None:
    def stop_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    if gpus:
        os.environ[VISIBLE] = gpus
    threading.Thread(target=stop_with_parent, daemon=True).start()
    work(name)
