"""Renders the graph as a KFP pipeline."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from kfp import dsl

from teachback.config.cluster import Cluster, Pod
from teachback.config.schema import Config
from teachback.errors import UserError
from teachback.events import Events
from teachback.kubeflow.compile import components, wiring
from teachback.kubeflow.compile.grouping import Task, group_stages, most_shards
from teachback.kubeflow.compile.launching import make_launch
from teachback.kubeflow.compile.pod_settings import RetryPolicy, configure
from teachback.kubeflow.compile.spec import MOST_WORKFLOW_BYTES, Spec
from teachback.kubeflow.messages import Launch
from teachback.kubeflow.resources import look_up_pod, pods_of
from teachback.kubeflow.versions import Version
from teachback.pipeline.graph import CHECK, PUBLISH, Graph
from teachback.stages.job import Job, Role
from teachback.stages.record import job_types

# Shares of the backend's limits, with one retry of each long task. The aim leaves room for three.
_AIM, _MOST = 0.87, 0.95
_LEAST_BYTES_A_TASK = 7_000


@dataclass(frozen=True)
class Compiled:
    spec: Spec
    launch: Launch


def compile_workspace(
    config: Config, graph: Graph, version: Version, events: Events, found: Collection[str] = ()
) -> Compiled:
    """`found` are the stages whose results are on the remote, and which so need no GPU."""
    for blocker in graph.blockers:
        events.warn(f"{blocker}. Its first task will refuse to run")
    keys = (name for each in config.language_models.values() for name in each.variables)
    cluster, small = config.cluster.with_variables(keys), look_up_pod(config.cluster)
    pods = pods_of(graph, cluster)
    launch = make_launch(config, graph, (), events)

    shards = most_shards(graph, pods)
    for spread, only_decoded in [*((each, False) for each in range(shards, 0, -1)), (1, True)]:
        tasks = group_stages(graph, pods, spread, only_decoded)
        if spread > 1 and len(tasks) * _LEAST_BYTES_A_TASK > _AIM * MOST_WORKFLOW_BYTES:
            continue  # which saves compiling it
        moved = [x for x in tasks if x.pod != small and all(y.name in found for y in x.stages)]
        tasks = [Task(x.name, x.stages, small) if x in moved else x for x in tasks]
        launch = launch.model_copy(update={"found": [y.name for x in moved for y in x.stages]})
        spec = _Renderer(graph, tasks, pods, cluster, version).render(launch)
        if spec.share_of_limits <= _AIM:
            break
    if spec.share_of_limits > _MOST:
        raise UserError(_too_large(spec, config, launch))
    if spread < shards:
        events.note(
            f"KFP cannot hold a task for every shard, so up to {shards} shards of a corpus share "
            + ("one pod" if spread == 1 else f"{spread} pods")
        )
    if only_decoded:
        events.note("KFP cannot hold a task for every corpus, so they are prepared in one pod")
    return Compiled(spec, launch)


def component_files(cluster: Cluster, launch: Launch) -> dict[str, str]:
    """The YAML of every component, by its name."""
    every = [
        components.check_component(cluster.image, launch.as_argument(), launch.remote),
        *(components.stage_component(kind, cluster.image) for kind in job_types()),
        components.publish_component(cluster.image),
    ]
    return {each.name: components.as_yaml(each) for each in every}


def pipeline_name(*words: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", " ".join(["teachback", *words]).lower()).strip("-")


def _too_large(spec: Spec, config: Config, launch: Launch) -> str:
    if len(launch.as_argument()) > spec.argument_bytes / 2:
        remedy = "params.yaml lists too many sources; join some with a glob"
    else:
        counts = {
            "student.kd_ratios": len(config.student.kd_ratios),
            "multilingual.objectives": len(config.objectives),
            "back_translation.rounds": config.bt_rounds,
        }
        settings = [f"{key} (now {count})" for key, count in counts.items() if count > 1]
        directions = f"data.pairs.*.directions (now {len(config.data.primary_directions)} in all)"
        remedy = f"use fewer {' or '.join([*settings, directions])} in one run"
    return (
        f"these {len(spec.tasks)} tasks would take {spec.share_of_limits:.0%} of what KFP can hold "
        f"in one run, and the last {1 - _MOST:.0%} is kept as a margin; {remedy}"
    )


class _Renderer:
    def __init__(
        self,
        graph: Graph,
        tasks: Sequence[Task],
        pods: dict[str, Pod],
        cluster: Cluster,
        version: Version,
    ) -> None:
        self._tasks, self._cluster, self._version = {x.name: x for x in tasks}, cluster, version
        self._pods = pods | {task.name: task.pod for task in tasks}
        self._feeds = wiring.connect(graph, tasks)

    def render(self, launch: Launch) -> Spec:
        check = components.check_component(self._cluster.image, launch.as_argument(), launch.remote)

        def recipe(
            overrides: str = "",
            label: str = "",
            name: str = "",
            remote: str = launch.remote,
            code: str = "",
        ) -> None:
            """Hendy et al. 2021: multitask teachers, back-translation, students and a combiner.

            Args:
                overrides: Values to lay over params.yaml, such as {training.seed: 2}.
                label: What MLflow calls this run. By default, what changed.
                name: What `teachback pull` calls this run. By default, its time.
                remote: The URL of the DVC remote.
                code: A hash that the image's code must have. `teachback submit` sets it.
            """
            first = check(overrides=overrides, label=label, name=name, remote=remote, code=code)
            self._add_after(self._configured(CHECK, first))

        # The SDK inspects the whole call stack in each setter, and searches every loaded module
        # for a frame that has no file. A new thread has no such frame, and compiles far faster.
        with ThreadPoolExecutor(1) as thread:
            made = thread.submit(dsl.pipeline, recipe, name=pipeline_name(launch.project))
        retries = sum(self._is_long(name) for name, x in self._tasks.items() if x.pod.retries)
        read = [x for own in self._feeds.values() for sources in own.values() for x in sources]
        jobs = [job for name in read for job in self._jobs(name) if job.kind.role is Role.SCORING]
        return Spec.of(made.result(), retries, sum(len(job.translates) for job in jobs))

    def _add_after(self, check: Any) -> None:
        parents, cap = wiring.parents_of(self._feeds), self._cluster.max_parallel_tasks
        queues = wiring.queues(parents, cap) if cap else {}
        waits = {x: [*own, queues[x]] if x in queues else own for x, own in parents.items()}
        added, by_kind = {CHECK: check}, self._stage_components()
        for name in TopologicalSorter(waits).static_order():
            if name == CHECK:
                continue
            inputs = {
                slot: added[source].output
                for key, sources in self._feeds[name].items()
                for slot, source in zip(
                    components.numbered(key, len(sources)), sources, strict=True
                )
            }
            if name == PUBLISH:
                task = components.publish_component(self._cluster.image, len(inputs))(**inputs)
            else:
                stages = self._tasks[name].stages
                names = " ".join(stage.name for stage in stages)
                task = by_kind[type(stages[0].job)](stages=names, **inputs)
            added[name] = self._configured(name, task)
            if name in queues:
                task.after(added[queues[name]])

    def _stage_components(self) -> dict[type[Job], Any]:
        """One for a kind, since the backend would keep only the first of several."""
        kinds = {name: type(task.stages[0].job) for name, task in self._tasks.items()}
        uses: dict[type[Job], dict[str, list[list[type[Job]]]]] = defaultdict(dict)
        for name, kind in kinds.items():
            for key, sources in self._feeds[name].items():
                uses[kind].setdefault(key, []).append([kinds[x] for x in sources if x != CHECK])
        image = self._cluster.image
        return {kind: components.stage_component(kind, image, x) for kind, x in uses.items()}

    def _jobs(self, name: str) -> list[Job]:
        return [stage.job for stage in self._tasks[name].stages] if name in self._tasks else []

    def _is_long(self, name: str) -> bool:
        return any(job.resumes or job.translates for job in self._jobs(name))

    def _configured(self, name: str, task: Any) -> Any:
        """Training and decoding take long, often on nodes that can be pre-empted. Where any other
        task fails, the cause is in the settings or the data, and a retry would not help."""
        policy: RetryPolicy = "Always" if self._is_long(name) else "OnError"
        has_policy = self._version.has_retry_policy
        configure(task, self._pods[name], self._cluster, policy if has_policy else None)
        return task.set_display_name(name)
