"""Does what `dvc repro` does, with several stages at once."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from graphlib import TopologicalSorter
from typing import Protocol

from teachback.errors import UserError, killed
from teachback.files import replace_links_by_copies
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Entry, Lock
from teachback.pipeline.dvc.repo import DvcRepo
from teachback.pipeline.execution.reuse import entries_to_return_to
from teachback.pipeline.execution.workers import Workers
from teachback.pipeline.graph import CHECK, PUBLISH, Graph, Stage, longest_chain_first
from teachback.pipeline.workspace.kept import PlannedJobs
from teachback.pipeline.workspace.machine import workspace_lock
from teachback.training.stop_request import on_stop_request

SECONDS_BETWEEN_LINES = 60


class Watcher(Protocol):
    """Is told of each stage, and may have a line to show."""

    def start(self, name: str) -> None: ...

    def end(self, name: str) -> None: ...

    def line(self) -> str | None: ...


class Scheduler:
    """After a failure or a request to stop it starts nothing new, but keeps what ends well."""

    def __init__(
        self,
        repo: DvcRepo,
        workers: Workers,
        at_once: int,
        say: Callable[[str], None],
        progress: Watcher | None = None,
    ) -> None:
        self._repo, self._workers, self._at_once, self._say = repo, workers, at_once, say
        self._progress = progress
        self._failures: list[UserError] = []
        self._stored: dict[str, Entry] = {}
        self._jobs: PlannedJobs | None = None  # until `check` has written them

    def run(self, graph: Graph, targets: Iterable[str] | None = None) -> None:
        """Without targets, every stage and then `publish`."""
        names = graph.stages if targets is None else graph.needed_for(targets)
        parents = {name: graph.parents(graph.stages[name]) for name in names}
        if targets is None:
            parents[PUBLISH] = list(names)
        if self._at_once > 1:  # the longest chain starts first, so that no core waits for it later
            efforts = {name: _effort(graph.stages.get(name)) for name in parents}
            parents = {name: parents[name] for name in longest_chain_first(efforts, parents)}
        with on_stop_request(self._stop), ExitStack() as at_the_end:
            at_the_end.callback(self._workers.ask_to_stop)  # any that an error of ours leaves
            jobs_before = Lock().jobs_md5
            self._run_all({CHECK: []})
            self._stored, self._jobs = entries_to_return_to(jobs_before), PlannedJobs()
            with workspace_lock(shared=True):  # between the stages too
                self._run_all(parents)
                replace_links_by_copies(*layout.FOR_READING)

    def _run_all(self, parents: dict[str, list[str]]) -> None:
        """Of those that are ready, the one listed first starts first."""
        turn = {name: position for position, name in enumerate(parents)}
        (order := TopologicalSorter(parents)).prepare()
        ready: list[str] = []
        while self._workers.running or (order.is_active() and not self._failures):
            ready = sorted([*ready, *order.get_ready()], key=turn.__getitem__)
            if ready and not self._failures and len(self._workers.running) < self._at_once:
                done = self._begin(ready.pop(0))
            else:
                done = self._finish_one()
            for name in done:
                order.done(name)
                if self._progress:
                    self._progress.end(name)
            self._show_progress()
        if self._failures:
            raise self._failures[0]

    def _begin(self, name: str) -> list[str]:
        """Returns the stage if it needs no running."""
        if name in self._stored and self._repo.restore_entry(name, self._stored[name]):
            return [name]
        has_result = self._repo.is_current(name) or self._repo.restore(name)
        if has_result and not (self._jobs and self._jobs.refuses_output_of(name)):
            return [name]
        self._say(f"Running stage '{name}':")
        self._repo.claim(name)
        self._workers.start(name)
        if self._progress:
            self._progress.start(name)
        return []

    def _finish_one(self) -> list[str]:
        """Returns the stage if it succeeded."""
        # A stage that runs alone draws a bar, which a line of ours would break.
        interval = SECONDS_BETWEEN_LINES if self._at_once > 1 else None
        with self._repo.unlocked():
            while not self._workers.any_ends_within(interval):
                self._show_progress()
            name, status = self._workers.wait()
        self._repo.release(name)
        if not status:
            self._repo.commit(name)
            return [name]
        if self._workers.running and not self._failures:
            self._say(f"{name} failed; waiting for {', '.join(self._workers.running)}")
        self._failures.append(killed(name) if status < 0 else UserError(f"{name} did not finish"))
        return []

    def _show_progress(self) -> None:
        if self._progress and not self._failures and (line := self._progress.line()):
            self._say(line)

    def _stop(self) -> None:
        self._failures.append(UserError("stopped; the next run continues from here"))
        self._workers.ask_to_stop()


def _effort(stage: Stage | None) -> int:
    """Roughly: a model's tokens, beside which any other stage is short."""
    model = stage.job.learns if stage else None
    return model.training.updates * model.training.batch_tokens if model else 1
