"""The first stage of every run: validates, then writes down every other stage's job."""

import json
import shutil
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from teachback.config.schema import Config
from teachback.errors import UserError
from teachback.evaluation.metrics import missing_tokenisers
from teachback.events import Events
from teachback.fairseq import installation
from teachback.files import write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.dvc.dvc_yaml import render_dvc_yaml
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.fingerprint import CodeHashes, SourceDigest, fingerprint
from teachback.pipeline.graph import Graph
from teachback.pipeline.workspace.kept import read_kept
from teachback.pipeline.workspace.machine import Machine, workspace_lock
from teachback.pipeline.workspace.origins import take_inventory
from teachback.stages.evaluate import comet
from teachback.stages.record import JobSpec

_SOME_ARE_KEPT = "some results are kept from earlier code; `teachback keep --undo` ends that"
_NO_POLYGLOT = (
    "language_id names polyglot, which is not installed; install teachback with its [polyglot] "
    "extra, or name cld2, the engine inside it"
)
_NO_TRANSFORMERS = "`pretrained` needs transformers; install teachback with its [pretrained] extra"
_NO_ENCODERS = (
    "filters.similarity needs sentence-transformers; install teachback with its [similarity] extra"
)


def check(config: Config, graph: Graph, events: Events, lock: Lock) -> None:
    if layout.DVC_YAML.read_text(encoding="utf-8") != render_dvc_yaml(graph):
        plan = " ".join(["teachback plan", *graph.trial.flags])
        raise UserError(
            f"{layout.DVC_YAML} is out of date: params.yaml now gives other stages. "
            f"Refresh it with `{plan}`, or use `teachback run`, which does"
        )
    require_no_blockers(config, graph)
    write_jobs(config, graph, events, lock)


def require_no_blockers(config: Config, graph: Graph) -> None:
    if found := blockers(config, graph):
        raise UserError("the run cannot start:" + "".join(f"\n  {each}" for each in found))


def blockers(config: Config, graph: Graph) -> list[str]:
    command = Path(config.runtime.comet_command).expanduser()
    is_missing = {
        _NO_POLYGLOT: "polyglot" in config.identifiers.values() and not find_spec("polyglot"),
        installation.NOT_INSTALLED: config.engine == "fairseq" and not installation.is_installed(),
        _NO_TRANSFORMERS: config.pretrained != config.language_models
        and not find_spec("transformers"),
        _NO_ENCODERS: config.filters.similarity and not find_spec("sentence_transformers"),
        comet.NOT_INSTALLED.format(command): config.scoring.comet and not shutil.which(command),
    }
    missing = [message for message in is_missing if is_missing[message]]
    scored = sorted({direction.target for direction in config.data.directions})
    return graph.blockers + missing + missing_tokenisers(scored)


def write_jobs(
    config: Config,
    graph: Graph,
    events: Events,
    lock: Lock | None = None,
    kept: Mapping[str, str] | None = None,
    elsewhere: Mapping[str, SourceDigest] | None = None,
) -> dict[str, JobSpec]:
    for note in [*config.notes, *graph.notes]:
        events.note(note)
    with workspace_lock():
        shutil.rmtree(layout.SCRATCH, ignore_errors=True)  # what killed stages left
        lock, code = lock or Lock(), CodeHashes(layout.CODE_HASHES)
        inventory = take_inventory(graph, lock, events, elsewhere)
        machine = Machine(
            runtime=config.runtime.for_each_stage(),
            tracking=config.tracking,
            origins=inventory.origins,
            locked=_absent_frozen(graph, lock),
            trial=graph.trial,
        )
        write_if_changed(layout.MACHINE, machine.model_dump_json())
        specs = {x: code.job_spec(graph.stages[x], inventory.hashes.get(x)) for x in graph.stages}
        kept = read_kept() if kept is None else kept
        fingerprints = {x: kept.get(own := fingerprint(specs[x]), own) for x in specs}
        if any(lock.fingerprint(x) == fingerprints[x] != fingerprint(specs[x]) for x in specs):
            events.note(_SOME_ARE_KEPT)
        write_specs(specs, fingerprints)
    return specs


def write_specs(specs: Mapping[str, JobSpec], fingerprints: dict[str, str]) -> None:
    """A stage reads both files."""
    jobs = {name: spec.model_dump() for name, spec in specs.items()}
    write_if_changed(layout.JOBS, json.dumps(jobs, indent=1) + "\n")
    write_if_changed(layout.FINGERPRINTS, json.dumps(fingerprints, indent=1) + "\n")


def _absent_frozen(graph: Graph, lock: Lock) -> dict[Path, str]:
    return {
        output: md5
        for name, stage in graph.stages.items()
        for output in stage.job.frozen_outputs
        if not output.exists() and (md5 := lock.md5(name, output))
    }
