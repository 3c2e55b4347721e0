"""What a TrainJob's nodes, and the task that waits for them, tell each other through the remote."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from teachback.config.secrets import without_secrets
from teachback.errors import UserError
from teachback.events import Events
from teachback.kubeflow.remote.lease import repeating
from teachback.kubeflow.remote.store import Remote

SECONDS_BETWEEN_BEATS, SECONDS_UNTIL_ABANDONED = 10.0, 120.0


class RollCall:
    def __init__(self, remote: Remote, job: str) -> None:
        self._remote, self._folder = remote, f"teachback/nodes/{job}"

    @contextmanager
    def held(self, handover: str) -> Iterator[None]:
        """By the task. The nodes work for as long as it shows signs of life."""

        def beat() -> None:
            with suppress(UserError):
                self._write("beat", secrets.token_hex(8))

        self._write("handover", handover)
        try:
            with repeating(beat, SECONDS_BETWEEN_BEATS):
                yield
        finally:
            with suppress(UserError):
                self._remote.remove(f"{self._folder}/{x}" for x in self._remote.find(self._folder))

    def is_done(self) -> bool:
        return self._read("done") is not None

    def failures(self) -> str:
        names = (x for x in self._remote.find(self._folder) if x.startswith("failed-"))
        return "; ".join(self._read(name) or "" for name in names)

    def answer(self, rank: int) -> str | None:
        """By a node. Returns the handover, or None if this job is over.

        It is over for a node that Kubernetes has restarted, since the others cannot take it back.
        """
        if (handover := self._read("handover")) is None:
            return None
        if self._remote.create(f"{self._folder}/started-{rank}", b""):
            return handover
        self._fail(rank, "was stopped or lost")
        return None

    @contextmanager
    def attended(self, rank: int, events: Events) -> Iterator[None]:
        """A stopped run's pods stay for a while, and so would this job, with its GPUs."""
        seen, since = None, time.monotonic()

        def listen() -> None:
            nonlocal seen, since
            try:
                beat = self._read("beat")
            except UserError:  # then the task cannot write either
                since = time.monotonic()
                return
            if beat != seen:
                seen, since = beat, time.monotonic()
            elif time.monotonic() - since > SECONDS_UNTIL_ABANDONED:
                events.warn("the task that started this job has ended, so this node stops")
                os._exit(0)  # after any other status, Kubernetes would start it again

        try:
            with repeating(listen, SECONDS_BETWEEN_BEATS):
                yield
        except Exception as error:
            self._fail(rank, f"failed: {error}")
            raise
        if rank == 0:
            self._write("done", "")

    def _fail(self, rank: int, reason: str) -> None:
        """A node's first reason stands."""
        message = without_secrets(f"node {rank} {reason}")
        self._remote.create(f"{self._folder}/failed-{rank}", message.encode())

    def _write(self, name: str, content: str) -> None:
        self._remote.write(f"{self._folder}/{name}", content.encode())

    def _read(self, name: str) -> str | None:
        content = self._remote.read(f"{self._folder}/{name}")
        return None if content is None else content.decode()
