"""The first task: refuses what cannot work, and writes down every other task's job."""

import json
import os
import secrets
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.config.overrides import leaves, with_overrides
from teachback.config.params import load_config, params_values, parse_config
from teachback.config.schema import Config
from teachback.corpus.sources.hub_datasets import HUB, latest_dataset_commit
from teachback.corpus.sources.raw_copies import download_file
from teachback.errors import UserError
from teachback.events import Events
from teachback.files import file_digest, write_if_changed
from teachback.kubeflow.messages import Briefing, Handover, Launch
from teachback.kubeflow.remote.progress import PodProgress
from teachback.kubeflow.remote.results import require_valid_name
from teachback.kubeflow.remote.stage_cache import StageCache
from teachback.kubeflow.remote.store import Remote
from teachback.kubeflow.tasks import workspace
from teachback.kubeflow.tasks.executor import Executor
from teachback.kubeflow.tasks.relay_tasks import require_relay
from teachback.pipeline import layout
from teachback.pipeline.dvc.dvc_yaml import render_dvc_yaml, render_one_stage
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.dvc.repo import open_repo
from teachback.pipeline.fingerprint import CodeHashes, SourceDigest, short_hash
from teachback.pipeline.graph import CHECK, Graph
from teachback.pipeline.recipe.recipe import build_graph
from teachback.pipeline.workspace.check import require_no_blockers, write_jobs
from teachback.pipeline.workspace.machine import read_machine
from teachback.pipeline.workspace.pins import PINS, Pin, editing_pins

_RECOMPILE = "change it in params.yaml, and compile or submit again"


def new_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M')}-{secrets.token_hex(2)}"


@dataclass(frozen=True)
class Trigger:
    """The pipeline's parameters."""

    launch: str
    code: str = ""
    overrides: str = ""
    remote: str = ""
    name: str = ""
    label: str = ""
    run: str = ""  # KFP's id for this one, if others are to follow it


def check_task(executor: Executor, events: Events) -> None:
    trigger = Trigger(**executor.parameters)
    require_same_code(trigger.code)
    launch = Launch.from_argument(trigger.launch)
    require_valid_name(name := trigger.name or new_name())
    remote = workspace.open_remote(trigger.remote, launch)
    with PodProgress(remote, launch.project, name).of(CHECK):
        if trigger.run:
            require_relay(trigger.run)
        briefing = _brief(replace(trigger, name=name), launch, remote, events)
    executor.write(Handover(briefing=briefing, entries={}).model_dump_json(), {"name": name})
    events.note(f"when this run has ended, `teachback pull {name}` fetches it")


def require_same_code(code: str) -> None:
    if code and code != (ours := CodeHashes().of_package()):
        raise UserError(
            f"the image has other teachback code ({ours}) than the submitter ({code}); "
            "build and push the image again, under a new tag"
        )


def _brief(trigger: Trigger, launch: Launch, remote: Remote, events: Events) -> Briefing:
    with workspace.pod_workspace(params := with_overrides(launch.params, trigger.overrides)):
        if launch.pins:
            write_if_changed(PINS, launch.pins)
        graph = build_graph(config := load_config(trial=launch.trial))
        _require_overrides_in_force(trigger.overrides, config)
        _require_same_pipeline(launch, config, graph)
        require_no_blockers(config, graph)
        workspace.name_remote(remote, graph)
        pins = _pin_todays_text(graph, events) if launch.is_scheduled else {}
        sources = {name: SourceDigest.parse(text) for name, text in launch.sources.items()}
        write_jobs(config, graph, events, Lock.of(launch.carried), launch.kept, sources)
        _require_found(launch.found, StageCache(remote, graph, launch.carried))

        write_if_changed(layout.DVC_YAML, render_one_stage(graph.trial))
        with open_repo() as repo:
            repo.commit(CHECK)
        entry = Lock().stages[CHECK]
        remote.push_outputs(entry, workspace.cache())

        is_tracked = config.tracking.enabled and bool(os.environ.get("MLFLOW_TRACKING_URI"))
        if config.tracking.enabled and not is_tracked:
            events.warn("no Secret gives MLFLOW_TRACKING_URI; `teachback pull` will catch up")
        tracking = config.tracking.model_copy(
            update={"project": launch.project, "enabled": is_tracked}
        )
        return Briefing(
            launch=launch,
            name=trigger.name,
            label=trigger.label,
            params=params,
            remote=trigger.remote,
            check=entry,
            jobs=json.loads(layout.JOBS.read_bytes()),
            fingerprints=json.loads(layout.FINGERPRINTS.read_bytes()),
            machine=read_machine().model_copy(update={"tracking": tracking}),
            pins=pins,
        )


def _pin_todays_text(graph: Graph, events: Events) -> dict[str, Pin]:
    """Only a pin that replaces another is part of a fingerprint, so each new one does."""
    urls = dict.fromkeys(x.path for x in graph.sources.values() if x.is_url and not x.checksums)
    with editing_pins() as pins:
        for url in urls:
            if url.startswith(HUB):
                today = latest_dataset_commit(url)
            else:
                with TemporaryDirectory(dir=".") as folder:
                    today = file_digest(download_file(url, Path(folder), events), "sha256")
            if not (old := pins.get(url)) or old.hash != today:
                pins[url] = Pin(hash=today, replaces=old.hash if old else today)
        return {url: pins[url] for url in urls}


def _require_found(names: list[str], cache: StageCache) -> None:
    entries = cache.find_all(names, {})
    if missing := [name for name in names if name not in entries]:
        raise UserError(
            f"{missing[0]} was given a small pod, because its result was on the remote when this "
            "was submitted, but now it has to run; put any overrides in params.yaml, and submit "
            "again"
        )


def _require_overrides_in_force(overrides: str, config: Config) -> None:
    variant = config.trial.variant
    own = dict(leaves(config.variants.get(variant, {})))
    for key, _ in leaves(params_values(overrides) or {}):
        if key in own:
            raise UserError(f"the variant {variant} sets {'.'.join(key)} itself; {_RECOMPILE}")


def _require_same_pipeline(launch: Launch, config: Config, graph: Graph) -> None:
    compiled = parse_config(params_values(launch.params), trial=launch.trial)
    for section in ("cluster", "tracking"):
        if getattr(config, section) != getattr(compiled, section):
            raise UserError(f"`{section}` is fixed in the compiled pipeline; {_RECOMPILE}")
    if short_hash(render_dvc_yaml(graph)) == launch.shape:
        return
    original = build_graph(compiled)
    if short_hash(render_dvc_yaml(original)) != launch.shape:
        raise UserError("the image's teachback makes other stages than these; build it again")
    differing = sorted(graph.stages.keys() ^ original.stages.keys())
    example = f", such as {differing[0]}" if differing else ""
    raise UserError(f"the overrides add, remove or reconnect stages{example}; {_RECOMPILE}")
