"""Cuts a graph's tasks into parts, each of which KFP can hold as one run."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from teachback.kubeflow.compile import edges
from teachback.kubeflow.compile.pod_groups import PodGroup
from teachback.kubeflow.messages import HAND_OVER, MOST_SCORES, TAKE_OVER
from teachback.pipeline.graph import CHECK, PUBLISH, Graph
from teachback.stages.job import Role

# Argo fails a Workflow that is larger even when compressed. KFP's first driver gets the whole
# graph as one argument, and Linux limits that.
_MOST_WORKFLOW_BYTES, _MOST_ARGUMENT_BYTES, _FULL = 1_048_576, 131_072, 0.95

# What each thing adds to a finished Workflow. Fitted to those that KFP 2.17 and Argo 4.0 stored.
_RUN, _COMPONENT, _TASK, _LABEL, _EDGE, _SCORE, _RETRY = 4_000, 2_500, 5_200, 120, 880, 60, 740
_ARGUMENT_A_RUN, _ARGUMENT_A_TASK, _ARGUMENT_AN_EDGE = 4_000, 420, 140


@dataclass(frozen=True)
class PipelinePart:
    """Its first task is `check` or `take-over`, and its last is `hand-over` or `publish`."""

    tasks: dict[str, PodGroup]  # those between
    feeds: dict[str, edges.Feeds]  # of every task
    launch: str  # the long argument of `check`, in the first part

    @property
    def is_last(self) -> bool:
        return PUBLISH in self.feeds

    def workflow_bytes(self, retries: int) -> int:
        """At the run's end. Each task has six nodes, each with a copy of its inputs' metadata."""
        tasks, read = self.tasks.values(), self._read()
        return (
            _RUN
            + len(self.launch)
            + 8 * len(zlib.compress(self.launch.encode()))  # six copies, in base64
            + _COMPONENT * (2 + len({(x.kind, x.pod.model_dump_json()) for x in tasks}))
            + _TASK * len(self.feeds)
            + _LABEL * sum(len(x.pod.labels) for x in tasks)
            + _EDGE * len(read)
            + _SCORE * sum(_count_scores(self.tasks[x]) for x in read if x in self.tasks)
            + _RETRY * retries
            + 3 * self._name_bytes()
        )

    def argument_bytes(self) -> int:
        return (
            _ARGUMENT_A_RUN
            + _ARGUMENT_A_TASK * len(self.feeds)
            + _ARGUMENT_AN_EDGE * len(self._read())
            + self._name_bytes()
        )

    def fits(self) -> bool:
        """With room for half of all the retries that its long tasks are allowed."""
        retries = sum(math.ceil(x.pod.retries / 2) for x in self.tasks.values() if x.is_long)
        return (
            self.workflow_bytes(retries) <= _FULL * _MOST_WORKFLOW_BYTES
            and self.argument_bytes() <= _FULL * _MOST_ARGUMENT_BYTES
        )

    def _read(self) -> list[str]:
        return [x for own in self.feeds.values() for sources in own.values() for x in sources]

    def _name_bytes(self) -> int:
        tasks = self.tasks.values()
        return sum(len(x.name) + sum(len(y.name) + 1 for y in x.stages) for x in tasks)


def divide(
    graph: Graph, tasks: Sequence[PodGroup], most: int | None, launch: str
) -> Iterator[PipelinePart]:
    """`tasks` are those left to do, parents first. `launch` is empty once `check` has run."""
    feeds = edges.feeds_of(graph, tasks)

    def part(count: int) -> PipelinePart:
        own = {task.name: task for task in tasks[:count]}
        ends = CHECK if launch else TAKE_OVER, HAND_OVER if tasks[count:] else PUBLISH
        return PipelinePart(own, edges.connect({name: feeds[name] for name in own}, *ends), launch)

    while True:
        count, largest = 1, min(most or len(tasks), len(tasks))
        while count < largest and part(count + 1).fits():
            count += 1
        yield part(count)
        tasks, launch = tasks[count:], ""
        if not tasks:
            return


def _count_scores(task: PodGroup) -> int:
    jobs = (stage.job for stage in task.stages if stage.job.kind.role is Role.SCORING)
    return min(MOST_SCORES, sum(len(job.translates) for job in jobs))
