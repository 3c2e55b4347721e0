"""The first stage of every run: validates, then writes down every other stage's job."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

from teachback.config.schema import Config
from teachback.errors import UserError
from teachback.events import Events
from teachback.fairseq import installation
from teachback.pipeline import layout
from teachback.pipeline.dvc_yaml import render_dvc_yaml
from teachback.pipeline.fingerprint import Fingerprints, short_hash
from teachback.pipeline.graph import Graph, Stage
from teachback.pipeline.lock import Lock
from teachback.pipeline.machine import Machine, workspace_lock
from teachback.pipeline.origins import Inventory, take_inventory
from teachback.stages.record import Order

_NO_POLYGLOT = (
    "language_id names polyglot, which is not installed; install teachback with its [polyglot] "
    "extra, or name cld2, the engine inside it"
)
_NO_TRANSFORMERS = "`pretrained` needs transformers; install teachback with its [pretrained] extra"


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
    lacks_polyglot = "polyglot" in config.identifiers.values() and not find_spec("polyglot")
    lacks_fairseq = config.engine == "fairseq" and not installation.is_installed()
    missing = [_NO_POLYGLOT] * lacks_polyglot + [installation.NOT_INSTALLED] * lacks_fairseq
    missing += [_NO_TRANSFORMERS] * bool(config.pretrained and not find_spec("transformers"))
    return graph.blockers + missing


def write_jobs(
    config: Config, graph: Graph, events: Events, lock: Lock | None = None
) -> dict[str, Order]:
    for note in graph.notes:
        events.note(note)
    with workspace_lock():
        shutil.rmtree(layout.SCRATCH, ignore_errors=True)  # what killed stages left
        lock, code = lock or Lock(), Fingerprints()
        inventory = take_inventory(graph, lock, events)
        machine = Machine(
            runtime=config.runtime.for_each_stage(),
            tracking=config.tracking,
            origins=inventory.origins,
            locked=_absent_frozen(graph, lock),
            trial=graph.trial,
        )
        layout.write_if_changed(layout.MACHINE, machine.model_dump_json())
        orders = {name: _order(stage, inventory, code) for name, stage in graph.stages.items()}
        jobs = {name: order.model_dump() for name, order in orders.items()}
        fingerprints = {
            name: "-".join(filter(None, [short_hash(jobs[name]), orders[name].sources]))
            for name in graph.stages
        }
        layout.write_if_changed(layout.JOBS, json.dumps(jobs, indent=1) + "\n")
        layout.write_if_changed(layout.FINGERPRINTS, json.dumps(fingerprints, indent=1) + "\n")
    return orders


def _order(stage: Stage, inventory: Inventory, code: Fingerprints) -> Order:
    sources = inventory.hashes.get(stage.name)
    return Order(
        stage=stage.name,
        kind=stage.job.kind,
        # A copy depends on no code, so an upgrade never needs the user's files back.
        code=None if sources else code.of_kind(stage.job.kind),
        sources=sources,
        job=stage.job.model_dump(mode="json"),
    )


def _absent_frozen(graph: Graph, lock: Lock) -> dict[Path, str]:
    return {
        output: md5
        for name, stage in graph.stages.items()
        for output in stage.job.frozen_outputs
        if not output.exists() and (md5 := lock.md5(name, output))
    }
