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


class Progress:
    """An event is a file's name, so that one listing shows them all."""

    def __init__(self, remote: Remote, project: str, run: str) -> None:
        self._remote, self._folder = remote, f"teachback/progress/{project}/{run}"

    def tell(self, stage: str, state: State, detail: str = "") -> None:
        with suppress(UserError):  # no work should fail for this
            self._remote.write(f"{self._folder}/{stage}.{state}", without_secrets(detail).encode())

    @contextmanager
    def of(self, stage: str) -> Iterator[None]:
        self.tell(stage, State.RUNNING)
        try:
            yield
        except Exception as error:
            self.tell(stage, State.FAILED, str(error))
            raise
        self.tell(stage, State.DONE)

    def events(self) -> list[tuple[str, State]]:
        names = (each.rpartition(".") for each in self._remote.find(self._folder))
        found = [(stage, State(state)) for stage, _, state in names if state in list(State)]
        return sorted(found, key=lambda event: list(State).index(event[1]))

    def detail(self, stage: str, state: State) -> str:
        return (self._remote.read(f"{self._folder}/{stage}.{state}") or b"").decode()
