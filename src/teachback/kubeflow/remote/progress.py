"""What a run's pods say of their stages. KFP's API names only tasks, and stops in a large run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum

from teachback.config.secrets import without_secrets
from teachback.errors import UserError
from teachback.kubeflow.remote.store import Remote


class State(StrEnum):
    RUNNING = "running"
    FAILED = "failed"
    CACHED = "cached"
    DONE = "done"


class PodProgress:
    """An event is a file's name, so that one listing shows them all."""

    def __init__(self, remote: Remote, project: str, run: str) -> None:
        self._remote, self._folder = remote, f"teachback/progress/{project}/{run}"

    def tell(self, stage: str, state: State, detail: str = "") -> None:
        with suppress(UserError):  # no work should fail for this
            self._remote.write(f"{self._folder}/{stage}.{state}", without_secrets(detail).encode())

    @contextmanager
    def of(self, stage: str) -> Iterator[None]:
        self.tell(stage, State.RUNNING)
        with self.failure_of(stage):
            yield
        self.tell(stage, State.DONE)

    @contextmanager
    def failure_of(self, stage: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.tell(stage, State.FAILED, str(error))
            raise

    def events(self) -> list[tuple[str, State]]:
        names = (each.rpartition(".") for each in self._remote.find(self._folder))
        found = [(stage, State(state)) for stage, _, state in names if state in list(State)]
        return sorted(found, key=lambda event: list(State).index(event[1]))

    def detail(self, stage: str, state: State) -> str:
        return self._read(f"{stage}.{state}")

    def leave_handover(self, run_id: str, handover: str) -> None:
        """For the run after this one of KFP's, where the graph is too large for one."""
        self._remote.write(f"{self._folder}/{run_id}.handover", handover.encode())

    def handover_of(self, run_id: str) -> str:
        if not (handover := self._read(f"{run_id}.handover")):
            raise UserError(f"the remote has lost what the run {run_id} left; submit again")
        return handover

    def link_runs(self, run_id: str, next_id: str) -> None:
        self._remote.write(f"{self._folder}/{run_id}.next", next_id.encode())

    def run_after(self, run_id: str) -> str:
        """Empty if it has started none."""
        return self._read(f"{run_id}.next")

    def _read(self, name: str) -> str:
        return (self._remote.read(f"{self._folder}/{name}") or b"").decode()
