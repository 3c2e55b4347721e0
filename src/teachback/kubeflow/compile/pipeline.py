"""Renders the graph as a KFP pipeline."""

import math
import re
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from kfp import dsl

from teachback.config.cluster import Cluster
from teachback.config.loading import PARAMS
from teachback.config.schema import Config
from teachback.config.secrets import has_password
from teachback.errors import UserError
from teachback.events import Events
from teachback.kubeflow.compile import components, wiring
from teachback.kubeflow.compile.pod_settings import configure, pods_of
from teachback.kubeflow.messages import Launch
from teachback.pipeline import layout
from teachback.pipeline.dvc.dvc_yaml import render_dvc_yaml
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.dvc.objects import default_remote
from teachback.pipeline.fingerprint import short_hash
from teachback.pipeline.graph import CHECK, PUBLISH, Graph
from teachback.pipeline.workspace.kept import read_kept
from teachback.pipeline.workspace.origins import take_inventory
from teachback.stages.job import Role

MOST_BYTES = 1_000_000  # Argo keeps a workflow in one Kubernetes object
_MOST_LAUNCH_BYTES = 120_000  # Linux's limit on one argument is 128 KiB
_LEAST_BYTES_A_TASK = 2000
_SMALLER = (
    "lower back_translation.shards or distillation.shards (and give those pods more GPUs), "
    "or try fewer KD ratios or directions in one run"
)


@dataclass(frozen=True)
class Compiled:
    yaml: str
    tasks: int
    components: set[str]  # their YAML


def compile_workspace(config: Config, graph: Graph, events: Events) -> Compiled:
    if (tasks := len(graph.stages) + 2) * _LEAST_BYTES_A_TASK > MOST_BYTES:
        raise UserError(f"{tasks} tasks are more than Kubeflow can hold in one run; {_SMALLER}")
    for blocker in graph.blockers:
        events.warn(f"{blocker}. Its first task will refuse to run")
    remote = store.shareable() if (store := default_remote()) else None
    launch = _launch(graph, config.tracking.project_name, remote.options if remote else {}, events)
    compiled = _compile(graph, config.cluster, launch, remote.url if remote else "")
    if (size := len(compiled.yaml.encode())) > MOST_BYTES:
        raise UserError(
            f"{tasks} tasks compile to {size:,} bytes, and Kubeflow holds {MOST_BYTES:,}; "
            + _SMALLER
        )
    return compiled


def own_sources(graph: Graph) -> list[str]:
    """The stages that copy the user's own files, which no pod can see."""
    folders = (folder for folder, location in graph.sources.items() if not location.is_url)
    return list(dict.fromkeys(graph.producer(folder).name for folder in folders))


def _launch(graph: Graph, project: str, remote_options: dict[str, str], events: Events) -> Launch:
    params, lock, own = PARAMS.read_text(encoding="utf-8"), Lock(), own_sources(graph)
    if has_password(params):
        raise UserError(
            f"a URL in {PARAMS} holds a password or token, and anyone who sees the run would see "
            "it; download that source, and give its path"
        )
    hashes = take_inventory(graph, lock, events).hashes
    frozen = [name for name, stage in graph.stages.items() if stage.job.frozen_outputs]
    locked = set(map(lock.fingerprint, graph.stages))
    launch = Launch(
        params=params,
        trial=graph.trial,
        project=project,
        shape=short_hash(render_dvc_yaml(graph)),
        remote_options=remote_options,
        kept={new: old for new, old in read_kept().items() if old in locked},
        sources={name: hashes[name] for name in own},
        carried={name: lock.stages[name] for name in own + frozen if name in lock.stages},
    )
    if len(launch.as_argument().encode()) > _MOST_LAUNCH_BYTES:
        raise UserError(f"{PARAMS} lists too many sources for one run; join some with a glob")
    return launch


def _compile(graph: Graph, cluster: Cluster, launch: Launch, url: str) -> Compiled:
    parents, pods, used = wiring.nearest_parents(graph), pods_of(graph, cluster), set[str]()
    cap = cluster.max_parallel_tasks
    queues = wiring.queues(parents, cap) if cap else {}

    def add(task_name: str, component: str, **inputs: Any) -> Any:
        used.add(component)
        task = components.load(component)(**inputs).set_display_name(task_name)
        configure(task, pods[task_name], cluster)
        return task

    def recipe(
        overrides: str = "", label: str = "", name: str = "", remote: str = url, code: str = ""
    ) -> None:
        """Hendy et al. 2021: multitask teachers, back-translation, students and a combiner.

        Args:
            overrides: Values to lay over params.yaml, such as {training.seed: 2}.
            label: What MLflow calls this run. By default, what changed.
            name: What `teachback pull` calls this run. By default, its time.
            remote: The URL of the DVC remote.
            code: A hash that the image's code must have. `teachback submit` sets it.
        """
        given = {"overrides": overrides, "label": label, "name": name, "remote": remote}
        check = add(
            CHECK, components.check_component(), launch=launch.as_argument(), code=code, **given
        )
        tasks: dict[str, Any] = {}
        waits = {x: [*own, *([queues[x]] if x in queues else [])] for x, own in parents.items()}
        for stage in TopologicalSorter(waits).static_order():
            results = {f"parent_{n}": tasks[x].output for n, x in enumerate(parents[stage], 1)}
            tasks[stage] = add(
                stage,
                components.stage_component(_result_kind(graph, stage), len(results)),
                stage=stage,
                threads=math.ceil(pods[stage].cpu),
                briefing=check.output,
                **results,
            )
            if stage in queues:
                tasks[stage].after(tasks[queues[stage]])

    title = re.sub(r"[^a-z0-9]+", "-", f"teachback-{launch.project.lower()}").strip("-")
    pipeline = dsl.pipeline(recipe, name=title)
    return Compiled(components.as_yaml(pipeline), len(parents) + 1, used)


def _result_kind(graph: Graph, name: str) -> components.ResultKind:
    if name == PUBLISH:
        return "publish"
    job = graph.stages[name].job
    if job.kind.role is Role.SCORING:
        return "metrics"
    is_model = any(path.is_relative_to(layout.MODELS) for path in job.outputs)
    return "model" if is_model else "dataset"
