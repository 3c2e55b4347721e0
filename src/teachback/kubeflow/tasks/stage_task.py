"""One stage in a pod: found on the remote, or else run here and stored there."""

import json
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from teachback.config.loading import load_config
from teachback.errors import UserError
from teachback.events import Events
from teachback.files import write_if_changed
from teachback.history.run import Step
from teachback.kubeflow.messages import Briefing, Outlet
from teachback.kubeflow.remote.resume_mirror import ResumeMirror
from teachback.kubeflow.remote.store import Remote
from teachback.kubeflow.tasks import workspace
from teachback.kubeflow.tasks.tracking import register_in_mlflow
from teachback.pipeline import layout
from teachback.pipeline.dvc import run_cache
from teachback.pipeline.dvc.dvc_yaml import render_one_stage
from teachback.pipeline.dvc.lock import Entry, Lock
from teachback.pipeline.graph import CHECK, Stage
from teachback.pipeline.recipe.recipe import build_graph
from teachback.stages.evaluate.evaluate import Evaluate
from teachback.stages.job import Role
from teachback.stages.record import gather_scores

_MOST_SECONDS_BETWEEN_COPIES = 60


class StageTask:
    def __init__(self, name: str, briefing: Briefing, threads: int, events: Events) -> None:
        self._name, self._briefing, self._threads, self._events = name, briefing, threads, events
        self._remote: Remote = workspace.open_remote(briefing.remote, briefing.launch)

    def run(self, ancestors: dict[str, Entry], work: Callable[[str], None], outlet: Outlet) -> None:
        """`work` runs a stage in the current workspace, as it does under DVC."""
        name, briefing = self._name, self._briefing
        with workspace.pod_workspace(briefing.params):
            stage = build_graph(load_config(trial=briefing.launch.trial)).stages[name]
            fingerprint = json.loads(briefing.fingerprints)[name]
            wanted = run_cache.entry_before_running(stage, fingerprint, Lock.of(ancestors))
            if entry := self._find(stage, run_cache.key_of(wanted)):
                self._events.note("is cached on the remote")
            else:
                entry = self._make(stage, wanted, work)
            entries = ancestors | {name: entry}
            lock = Lock.of({CHECK: briefing.check, **entries})
            outlet.write(json.dumps(entries), self._describe(stage, lock))

    def _find(self, stage: Stage, key: str) -> Entry | None:
        carried = self._briefing.launch.carried.get(stage.name)
        if carried and run_cache.key_of(carried) == key and self._remote.has_outputs(carried):
            return carried
        # An earlier split decides this one, and the run cache's key does not know of it.
        return None if self._earlier_outputs(stage) else run_cache.find_result(self._remote, key)

    def _make(self, stage: Stage, wanted: Entry, work: Callable[[str], None]) -> Entry:
        from teachback.pipeline.dvc.repo import open_repo  # a hit is quicker without it

        if stage.name in self._briefing.launch.sources:
            raise UserError(
                f"the files of {stage.name} are not on the remote; `teachback submit` puts them "
                "there, or else run `dvc push --run-cache` after `dvc repro`"
            )
        earlier, key = self._earlier_outputs(stage), run_cache.key_of(wanted)
        self._set_up(stage, [*wanted.get("deps", []), *earlier])

        mirror = ResumeMirror(self._remote, key, layout.RESUME / stage.name, self._events)
        mirror.restore()
        seconds = self._briefing.machine.runtime.save_every_seconds
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that there is a last copy
        with mirror.saving(max(1, min(seconds, _MOST_SECONDS_BETWEEN_COPIES))):
            work(stage.name)

        with open_repo() as repo:
            repo.commit(stage.name)
        entry: Entry = Lock().stages[stage.name]
        if run_cache.key_of(entry) != key:
            raise RuntimeError(f"DVC's key for {stage.name} is not ours: {entry} and {wanted}")
        self._remote.push_outputs(entry, workspace.cache())
        if not earlier:
            run_cache.store_result(self._remote, entry)
        mirror.discard()
        return entry

    def _set_up(self, stage: Stage, inputs: list[dict[str, Any]]) -> None:
        briefing, copy = self._briefing, self._remote.objects.copy
        runtime = briefing.machine.runtime.model_copy(
            update={"threads": self._threads, "parallel_stages": 1}
        )
        machine = briefing.machine.model_copy(update={"runtime": runtime})
        write_if_changed(layout.MACHINE, machine.model_dump_json())
        write_if_changed(layout.JOBS, json.dumps(briefing.jobs))
        write_if_changed(layout.FINGERPRINTS, briefing.fingerprints)
        write_if_changed(layout.DVC_YAML, render_one_stage(stage))
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda each: copy(each["md5"], Path(each["path"])), inputs))

    def _earlier_outputs(self, stage: Stage) -> list[dict[str, Any]]:
        outputs = self._briefing.launch.carried.get(stage.name, {}).get("outs", [])
        return [each for each in outputs if Path(each["path"]) in stage.job.frozen_outputs]

    def _describe(self, stage: Stage, lock: Lock) -> dict[str, Any]:
        """What KFP's UI shows of the result."""
        step = Step.from_lock(lock, stage.name)
        main = step.output_under(layout.MODELS) or (step.products or step.outputs)[0]
        metadata: dict[str, Any] = {"dvc_path": main.path.as_posix(), "dvc_md5": main.md5}
        if isinstance(stage.job, Evaluate):
            for set_name, systems in gather_scores([step.record(self._remote.objects)]).items():
                for direction, cell in next(iter(systems.values())).items():
                    metadata[f"{set_name}/bleu/{direction}"] = cell["bleu"]
        if stage.job.kind.role is Role.TRAINING:
            uri = register_in_mlflow(stage.name, lock, self._briefing, self._remote, self._events)
            metadata |= {"mlflow_model_uri": uri} if uri else {}
        return metadata
