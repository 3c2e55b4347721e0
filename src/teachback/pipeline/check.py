"""The first stage of every run: validates, then writes down every other stage's job."""

import json
from importlib.util import find_spec
from pathlib import Path

from teachback.config.data import Origin
from teachback.config.loading import load_config
from teachback.config.schema import Config
from teachback.errors import UserError
from teachback.events import Events
from teachback.pipeline import layout
from teachback.pipeline.dvc_yaml import render_dvc_yaml
from teachback.pipeline.fingerprint import Fingerprints, short_hash
from teachback.pipeline.graph import Graph, Stage
from teachback.pipeline.machine import Machine, workspace_lock
from teachback.pipeline.origins import find_origins, location_suffix
from teachback.pipeline.recipe import build_graph
from teachback.stages.record import Order


def check(events: Events) -> None:
    config = load_config()
    graph = build_graph(config)
    if layout.DVC_YAML.read_text(encoding="utf-8") != render_dvc_yaml(graph):
        raise UserError(
            f"{layout.DVC_YAML} is out of date: params.yaml now gives other stages. "
            "Refresh it with `teachback plan`, or use `teachback run`, which does"
        )
    write_jobs(config, graph, events)


def write_jobs(config: Config, graph: Graph, events: Events) -> dict[str, Order]:
    _require_extras(config)
    for note in graph.notes:
        events.note(note)
    with workspace_lock():
        origins, code = find_origins(graph, events), Fingerprints()
        machine = Machine(runtime=config.runtime, origins=origins)
        layout.write_if_changed(layout.MACHINE, machine.model_dump_json())
        orders = {name: _order(stage, origins, code) for name, stage in graph.stages.items()}
        jobs = {name: order.model_dump() for name, order in orders.items()}
        fingerprints = {
            name: short_hash(jobs[name]) + location_suffix(graph, stage)
            for name, stage in graph.stages.items()
        }
        layout.write_if_changed(layout.JOBS, json.dumps(jobs, indent=1) + "\n")
        layout.write_if_changed(layout.FINGERPRINTS, json.dumps(fingerprints, indent=1) + "\n")
    return orders


def _order(stage: Stage, origins: dict[Path, Origin], code: Fingerprints) -> Order:
    copied = [origins[path] for path in stage.job.outputs if path in origins]
    return Order(
        stage=stage.name,
        kind=stage.job.kind,
        # A copy depends on no code, so an upgrade never needs the user's files back.
        code=None if copied else code.of_kind(stage.job.kind),
        sources=[file.md5 or file.sha256 or short_hash(file.path) for file in copied],
        job=stage.job.model_dump(mode="json"),
    )


def _require_extras(config: Config) -> None:
    identifiers = map(config.language_id.identifier, config.data.monolingual)
    if "polyglot" in identifiers and not find_spec("polyglot"):
        raise UserError(
            "language_id names polyglot, which is not installed; install teachback with its "
            "[polyglot] extra, or name cld2, the engine inside it"
        )
