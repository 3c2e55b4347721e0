"""A task's stages: each is found on the remote, or else run in this pod and stored there."""

import json
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from teachback.config.params import load_config
from teachback.config.tracking import Tracking
from teachback.errors import UserError
from teachback.events import Events
from teachback.files import remove, write_if_changed
from teachback.history.run import Step
from teachback.kubeflow.messages import MOST_SCORES, Assignment, Briefing, Handover, component_name
from teachback.kubeflow.remote.progress import PodProgress, State
from teachback.kubeflow.remote.resume_mirror import ResumeMirror
from teachback.kubeflow.remote.roll_call import RollCall
from teachback.kubeflow.remote.stage_cache import StageCache
from teachback.kubeflow.remote.store import Remote
from teachback.kubeflow.resources import pods_of
from teachback.kubeflow.tasks import workspace
from teachback.kubeflow.tasks.executor import Executor
from teachback.kubeflow.tasks.tracking import register_in_mlflow
from teachback.kubeflow.tasks.train_job import train_on_nodes
from teachback.pipeline import layout
from teachback.pipeline.dvc import run_cache
from teachback.pipeline.dvc.dvc_yaml import render_one_stage
from teachback.pipeline.dvc.lock import Entry, Lock
from teachback.pipeline.dvc.objects import ObjectMissing
from teachback.pipeline.graph import CHECK, FINAL, Stage
from teachback.pipeline.recipe.recipe import build_graph
from teachback.stages.job import Role
from teachback.stages.record import gather_scores
from teachback.training.distributed.nodes import Nodes, ShareDone

# A pod that is stopped has about a second, so what a stage saves is copied as soon as it is seen.
_SECONDS_BETWEEN_LOOKS = 2

Work = Callable[[str], None]  # runs a stage in the current workspace, as it does under DVC


def stage_task(component: str, executor: Executor, work: Work, events: Events) -> None:
    given = Handover.join(executor.inputs)
    with workspace.pod_workspace(given.briefing.params):
        task = _Task(given, work, events)
        stages = task.stages_named(executor.parameters["stages"], component)
        for stage in stages:
            task.complete(stage)
        lock = Lock.of({CHECK: given.briefing.check, **task.entries})
        metadata = describe(stages, lock, given.briefing, task.remote, events)
    result = Handover(briefing=given.briefing, entries=task.entries)
    executor.write(result.model_dump_json(), metadata)


def node_task(argument: str, work: Work, events: Events) -> None:
    """What each pod of a TrainJob does."""
    assignment, rank = Assignment.from_argument(argument), Nodes.from_environment().rank
    roll_call = RollCall(workspace.open_remote(assignment.remote, assignment), assignment.job)
    if not (handover := roll_call.answer(rank)):
        events.note("this job is over; the task that started it makes another if need be")
        return
    given = Handover.model_validate_json(handover)
    with roll_call.attended(rank, events), workspace.pod_workspace(given.briefing.params):
        _Task(given, work, events).train_as_node(assignment.stage, rank)


# What KFP's UI shows of a task's artifact. The numbers on a Metrics artifact are its metrics.
def describe(
    stages: Sequence[Stage], lock: Lock, briefing: Briefing, remote: Remote, events: Events
) -> dict[str, Any]:
    """It also registers a trained model, for that model's URI."""
    steps, role = [Step.from_lock(lock, stage.name) for stage in stages], stages[0].job.kind.role
    if role is Role.SCORING:
        scores = gather_scores(step.record(remote.objects) for step in steps)
        bleu = {
            f"{each.set_name}/{each.system}/bleu/{each.direction}": each.scores["bleu"]
            for each in scores
            if "bleu" in each.scores
        }
        first = sorted(bleu, key=lambda key: (f"/{FINAL}/" not in key, key.startswith("dev/")))
        return {key: bleu[key] for key in first[:MOST_SCORES]}
    if len(steps) > 1:
        return {}  # whatever is here is copied into the Workflow, for each task that reads it
    (step,) = steps
    main = step.output_under(layout.MODELS) or (step.products or step.outputs)[0]
    metadata = {"dvc_path": main.path.as_posix(), "dvc_md5": main.md5}
    if role is Role.TRAINING and (
        uri := register_in_mlflow(step.stage, lock, briefing, remote, events)
    ):
        metadata["mlflow_model_uri"] = uri
    return metadata


class _Task:
    def __init__(self, given: Handover, work: Work, events: Events) -> None:
        self._briefing, self._work, self._events = given.briefing, work, events
        self._launch, self.entries = given.briefing.launch, dict(given.entries)
        self.remote = workspace.open_remote(self._briefing.remote, self._launch)
        self._graph = build_graph(config := load_config(trial=self._launch.trial))
        workspace.name_remote(self.remote, self._graph)
        self._cluster, self._pods = config.cluster, pods_of(self._graph, config.cluster)
        write_if_changed(layout.JOBS, json.dumps(self._briefing.jobs))
        write_if_changed(layout.FINGERPRINTS, json.dumps(self._briefing.fingerprints))
        self._cache = StageCache(self.remote, self._graph, self._launch.carried)
        self._progress = PodProgress(self.remote, self._launch.project, self._briefing.name)
        self._fetched: set[Path] = set()  # the shards of a corpus read the same inputs

    def stages_named(self, names: str, component: str) -> list[Stage]:
        wanted = {each for start in names.split() for each in self._graph.stages_named(start)}
        if not wanted:
            raise UserError("give the input `stages` the names of stages in dvc.yaml")
        stages = [stage for name, stage in self._graph.stages.items() if name in wanted]
        for stage in stages:
            if (own := component_name(type(stage.job))) != component:
                raise UserError(f"{stage.name} needs the component {own}, not {component}")
        return stages

    def complete(self, stage: Stage) -> None:
        # In a pipeline of the user's own, some inputs may be left to come from earlier runs.
        parents = self._graph.parents(stage)
        self.entries = self._cache.find_all(parents, self.entries)
        if missing := [each for each in parents if each not in self.entries]:
            raise UserError(
                f"{stage.name} reads the result of {missing[0]}, which is not on the remote; "
                "connect a task that makes it"
            )
        if entry := self._cache.find(stage, self.entries):
            self._events.note(f"{stage.name}: is cached on the remote")
            self._progress.tell(stage.name, State.CACHED)
        else:
            with self._progress.of(stage.name):
                self._require_makeable(stage)
                make = self._make_on_nodes if self._pods[stage.name].nodes > 1 else self._make
                entry = make(stage)
        self.entries[stage.name] = entry

    def train_as_node(self, name: str, rank: int) -> None:
        """The first does what a lone pod would. The others save nothing, and track nothing."""
        stage = self._graph.stages[name]
        if rank == 0:
            self._make(stage)
            return
        self._fetch_or_remake(stage, self._cache.wanted(stage, self.entries).get("deps", []))
        self._write_job(stage, is_tracked=False)
        with suppress(ShareDone):
            self._work(name)

    def _make_on_nodes(self, stage: Stage) -> Entry:
        given, pod = Handover(briefing=self._briefing, entries=self.entries), self._pods[stage.name]
        train_on_nodes(stage.name, given, pod, self._cluster, self.remote, self._events)
        if not (entry := self._cache.find(stage, self.entries)):
            raise UserError(f"the remote has lost the result of {stage.name}; submit again")
        return entry

    def _require_makeable(self, stage: Stage) -> None:
        if stage.name in self._launch.sources:
            raise UserError(
                f"the files of {stage.name} are not on the remote; `teachback submit` puts them "
                "there, or else run `dvc push --run-cache` after `dvc repro`"
            )
        if stage.name in self._launch.found:
            raise UserError(f"the remote has lost the result of {stage.name}; submit again")

    def _make(self, stage: Stage) -> Entry:
        from teachback.pipeline.dvc.repo import open_repo  # a hit is quicker without it

        wanted = self._cache.wanted(stage, self.entries)
        earlier, key = self._cache.earlier_outputs(stage), run_cache.key_of(wanted)
        self._fetch_or_remake(stage, [*wanted.get("deps", []), *earlier])
        self._write_job(stage)

        mirror = ResumeMirror(self.remote, key, layout.RESUME / stage.name, self._events)
        mirror.restore()
        with mirror.saving(_SECONDS_BETWEEN_LOOKS):
            self._work(stage.name)

        with open_repo() as repo:
            repo.commit(stage.name)
        entry: Entry = Lock().stages[stage.name]
        if run_cache.key_of(entry) != key:
            raise RuntimeError(f"DVC's key for {stage.name} is not ours: {entry} and {wanted}")
        self.remote.push_outputs(entry, workspace.cache())
        if not earlier:
            run_cache.store_result(self.remote, entry)
        mirror.discard()
        # The next stage has the whole of the pod's disk.
        remove(*stage.outputs, layout.DVC_LOCK, Path(workspace.cache().url))
        self._fetched.difference_update(stage.outputs)
        return entry

    def _fetch_or_remake(self, stage: Stage, inputs: list[dict[str, Any]]) -> None:
        """An input that is damaged or gone is made again, if this pod is fit to make it."""
        remade, pod = {stage.name}, self._pods[stage.name]
        while lost := self._fetch(inputs):
            maker = self._graph.producer(lost[0])
            if maker.name in remade or self._pods[maker.name].gpus > pod.gpus or pod.nodes > 1:
                raise UserError(
                    f"the remote's copy of {lost[0]} is damaged or gone; "
                    "`teachback submit` pushes or makes it again"
                )
            self._events.warn(f"the remote's result of {maker.name} is damaged; making it again")
            remade.add(maker.name)
            self._require_makeable(maker)
            self._make(maker)

    def _fetch(self, inputs: list[dict[str, Any]]) -> list[Path]:
        """Returns those that the remote does not have whole."""
        hashes = {Path(each["path"]): each["md5"] for each in inputs}
        remove(*self._fetched.difference(hashes))
        self._fetched.intersection_update(hashes)

        def fetch(path: Path) -> None:
            remove(path)
            with suppress(ObjectMissing):
                self.remote.fetch(hashes[path], path)
                self._fetched.add(path)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(fetch, hashes.keys() - self._fetched))
        return [path for path in hashes if path not in self._fetched]

    def _write_job(self, stage: Stage, is_tracked: bool = True) -> None:
        briefing, threads = self._briefing, math.ceil(self._pods[stage.name].cpu)
        runtime = briefing.machine.runtime.model_copy(
            update={"threads": threads, "parallel_stages": 1}
        )
        tracking = briefing.machine.tracking if is_tracked else Tracking(enabled=False)
        machine = briefing.machine.model_copy(update={"runtime": runtime, "tracking": tracking})
        write_if_changed(layout.MACHINE, machine.model_dump_json())
        write_if_changed(layout.DVC_YAML, render_one_stage(stage))
