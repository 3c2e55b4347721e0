"""Renders the graph as a KFP pipeline, or as several of which each starts the next."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from typing import Any

from kfp import dsl

from teachback.config.cluster import Cluster
from teachback.config.schema import Config
from teachback.events import Events
from teachback.kubeflow.compile import components, edges
from teachback.kubeflow.compile.launch import make_launch
from teachback.kubeflow.compile.parts import PipelinePart, divide
from teachback.kubeflow.compile.pod_groups import PodGroup, group_stages
from teachback.kubeflow.compile.pod_settings import RetryPolicy, configure
from teachback.kubeflow.compile.spec import Spec
from teachback.kubeflow.messages import HAND_OVER, Baton, Launch
from teachback.kubeflow.resources import look_up_pod, pods_of
from teachback.kubeflow.versions import Version
from teachback.pipeline.graph import CHECK, PUBLISH, Graph
from teachback.stages.job import Job
from teachback.stages.record import job_types


@dataclass(frozen=True)
class Compiled:
    spec: Spec  # of the first part
    launch: Launch
    parts: list[PipelinePart]

    def __str__(self) -> str:
        stages = sum(len(x.stages) for part in self.parts for x in part.tasks.values())
        tasks, runs = sum(len(part.feeds) for part in self.parts), len(self.parts)
        chain = f", as {runs} runs of which each starts the next" if runs > 1 else ""
        return f"{stages} stages in {tasks} tasks{chain}"


def compile_workspace(
    config: Config,
    graph: Graph,
    version: Version,
    events: Events,
    found: Collection[str] = (),
    is_scheduled: bool = False,
) -> Compiled:
    """`found` are the stages whose results are on the remote, and which so need no GPU."""
    for blocker in graph.blockers:
        events.warn(f"{blocker}. Its first task will refuse to run")
    cluster = _cluster_of(config)
    tasks, moved = _tasks_of(graph, cluster, found)
    launch = make_launch(config, graph, moved, is_scheduled, events)
    parts = list(divide(graph, tasks, cluster.max_tasks_per_run, launch.as_argument()))
    return Compiled(_Renderer(parts[0], graph, cluster, version).first(launch), launch, parts)


def compile_next(
    config: Config, graph: Graph, version: Version, launch: Launch, done: set[str], baton: Baton
) -> Spec:
    """The run that comes after the stages that are done."""
    cluster = _cluster_of(config)
    tasks, _ = _tasks_of(graph, cluster, launch.found)
    left = [task for task in tasks if any(x.name not in done for x in task.stages)]
    part = next(divide(graph, left, cluster.max_tasks_per_run, launch=""))
    return _Renderer(part, graph, cluster, version).later(baton)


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


def _cluster_of(config: Config) -> Cluster:
    """Its pods also get the keys of any APIs."""
    keys = (name for each in config.language_models.values() for name in each.variables)
    return config.cluster.with_variables(keys)


def _tasks_of(
    graph: Graph, cluster: Cluster, found: Collection[str]
) -> tuple[list[PodGroup], list[str]]:
    """Also returns the stages that were given a small pod because they were found."""
    tasks, small, moved = group_stages(graph, pods_of(graph, cluster)), look_up_pod(cluster), []
    for index, task in enumerate(tasks):
        names = [stage.name for stage in task.stages]
        if task.pod != small and all(name in found for name in names):
            tasks[index] = replace(task, pod=small)
            moved += names
    return tasks, moved


class _Renderer:
    def __init__(
        self, part: PipelinePart, graph: Graph, cluster: Cluster, version: Version
    ) -> None:
        self._part, self._cluster, self._version = part, cluster, version
        self._pods = pods_of(graph, cluster)

    def first(self, launch: Launch) -> Spec:
        check = components.check_component(self._cluster.image, self._part.launch, launch.remote)
        chain = {} if self._part.is_last else {"run": dsl.PIPELINE_JOB_ID_PLACEHOLDER}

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
            self._add_after(
                check(
                    overrides=overrides, label=label, name=name, remote=remote, code=code, **chain
                )
            )

        return _spec_of(recipe, launch.project)

    def later(self, baton: Baton) -> Spec:
        def recipe() -> None:
            """Goes on from where an earlier run ended."""
            take_over = components.take_over_component(self._cluster.image)
            self._add_after(take_over(baton=baton.as_argument()))

        return _spec_of(recipe, baton.project)

    def _add_after(self, first: Any) -> None:
        feeds, cap, image = self._part.feeds, self._cluster.max_parallel_tasks, self._cluster.image
        parents = edges.parents_of(feeds)
        queues = edges.queues(parents, cap) if cap else {}
        waits = {x: [*own, queues[x]] if x in queues else own for x, own in parents.items()}
        start, *others = TopologicalSorter(waits).static_order()
        added, by_kind = {start: self._configured(start, first)}, self._stage_components()
        for name in others:
            inputs = {
                slot: added[source].output
                for key, sources in feeds[name].items()
                for slot, source in zip(
                    components.numbered(key, len(sources)), sources, strict=True
                )
            }
            if name == PUBLISH:
                task = components.publish_component(image, len(inputs))(**inputs)
            elif name == HAND_OVER:
                hand_over = components.hand_over_component(image, len(inputs))
                task = hand_over(run=dsl.PIPELINE_JOB_ID_PLACEHOLDER, **inputs)
            else:
                own = self._part.tasks[name]
                task = by_kind[own.kind](stages=" ".join(x.name for x in own.stages), **inputs)
            added[name] = self._configured(name, task)
            if name in queues:
                task.after(added[queues[name]])

    def _stage_components(self) -> dict[type[Job], Any]:
        """One for a kind, since the backend would keep only the first of several."""
        tasks = self._part.tasks
        uses: dict[type[Job], dict[str, list[list[type[Job]]]]] = defaultdict(dict)
        for name, task in tasks.items():
            for key, sources in self._part.feeds[name].items():
                kinds = [tasks[each].kind for each in sources if each in tasks]
                uses[task.kind].setdefault(key, []).append(kinds)
        image = self._cluster.image
        return {kind: components.stage_component(kind, image, x) for kind, x in uses.items()}

    def _configured(self, name: str, task: Any) -> Any:
        """Training and decoding take long, often on nodes that can be pre-empted. Where any other
        task fails, the cause is in the settings or the data, and a retry would not help."""
        small, own = look_up_pod(self._cluster), self._part.tasks.get(name)
        pod = own.pod if own else self._pods[name] if name in (CHECK, PUBLISH) else small
        policy: RetryPolicy = "Always" if own and own.is_long else "OnError"
        if pod.nodes > 1:  # this task only waits for a TrainJob, and retries that itself
            pod, policy = small, "OnError"
        configure(task, pod, self._cluster, policy if self._version.has_retry_policy else None)
        return task.set_display_name(name)


def _spec_of(recipe: Callable[..., None], project: str) -> Spec:
    # The SDK inspects the whole call stack in each setter, and searches every loaded module
    # for a frame that has no file. A new thread has no such frame, and compiles far faster.
    with ThreadPoolExecutor(1) as thread:
        return Spec.of(thread.submit(dsl.pipeline, recipe, name=pipeline_name(project)).result())
