"""The first stage of every run: validates, then writes each other stage's job file."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

from teachback.config.data import Origin
from teachback.config.loading import load_config
from teachback.config.schema import Config
from teachback.errors import UserError
from teachback.events import Events
from teachback.pipeline import layout
from teachback.pipeline.dvc_yaml import render_dvc_yaml
from teachback.pipeline.fingerprint import Fingerprints
from teachback.pipeline.graph import Graph, Stage
from teachback.pipeline.machine import Machine, workspace_lock
from teachback.pipeline.origins import find_origins
from teachback.pipeline.recipe import build_graph
from teachback.stages.ingest import Ingest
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
        orders = {}
        for name, stage in graph.stages.items():
            orders[name] = Order(
                stage=name,
                kind=stage.job.kind,
                fingerprint=_fingerprint(stage, origins, code),
                job=stage.job.model_dump(mode="json"),
            )
            layout.write_if_changed(stage.job_file, orders[name].to_json())
    return orders


def _fingerprint(stage: Stage, origins: dict[Path, Origin], code: Fingerprints) -> str:
    if not isinstance(stage.job, Ingest):
        return code.of_kind(stage.job.kind)
    # A copy depends on no code, so an upgrade never needs the user's files back.
    files = [origins[copy] for copy in stage.job.out]
    contents = [(file.md5, file.sha256) if file.md5 or file.sha256 else file.path for file in files]
    return hashlib.sha256(ascii(contents).encode()).hexdigest()[:16]


def _require_extras(config: Config) -> None:
    identifiers = map(config.language_id.identifier, config.data.monolingual)
    if "polyglot" in identifiers and not find_spec("polyglot"):
        raise UserError(
            "language_id names polyglot, which is not installed; install teachback with its "
            "[polyglot] extra, or name cld2, the engine inside it"
        )
