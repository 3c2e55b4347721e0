"""Every stage, briefly and on a sample of the text, in a folder that is then deleted."""

from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from teachback.config.base import Settings
from teachback.config.schema import Config, Sample
from teachback.config.sources import LocalFile, Origin
from teachback.config.steps import SyntheticText, TrainedStep
from teachback.config.tracking import Tracking
from teachback.errors import UserError, killed
from teachback.events import Events
from teachback.files import write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.execution.workers import Workers
from teachback.pipeline.fingerprint import CodeHashes, fingerprint
from teachback.pipeline.graph import Graph
from teachback.pipeline.recipe.recipe import build_graph
from teachback.pipeline.workspace.check import require_no_blockers, write_specs
from teachback.pipeline.workspace.machine import Machine
from teachback.pipeline.workspace.origins import Inventory, take_inventory
from teachback.stages.data.ingest import Ingest

S = TypeVar("S", bound=Settings)

_SAMPLE = Sample(to_train_on=2000, to_score=20)
_LINES_TO_DECODE = 40
_TRAINING = {"updates": 10, "warmup_updates": 5, "validate_every": 5, "keep_checkpoints": False}


def smoke_test(config: Config, workers: Workers, events: Events, say: Callable[[str], None]) -> int:
    """Returns the number of stages. Models and batches keep their size, to show that they fit."""
    graph = build_graph(config := _shortened(config))
    require_no_blockers(config, graph)
    inventory = take_inventory(graph, lock := Lock(), events)
    machine = Machine(
        runtime=config.runtime.model_copy(update={"parallel_stages": 1}),
        tracking=Tracking(enabled=False),
        origins={folder: _absolute(origin) for folder, origin in inventory.origins.items()},
        locked={},
    )
    code, copied, workspace = CodeHashes(), set(_copied(graph, inventory, lock)), Path.cwd()
    specs = {name: code.job_spec(stage, None) for name, stage in graph.stages.items()}

    with TemporaryDirectory(prefix="smoke-test-", dir=layout.LOCAL) as folder, chdir(folder):
        write_if_changed(layout.MACHINE, machine.model_dump_json())
        (workspace / layout.REPLIES).mkdir(exist_ok=True)
        layout.REPLIES.symlink_to(workspace / layout.REPLIES)  # they are paid for
        write_specs(specs, {name: fingerprint(spec) for name, spec in specs.items()})
        for name, stage in graph.stages.items():
            if name in copied:
                for output in stage.job.outputs:
                    output.parent.mkdir(parents=True, exist_ok=True)
                    output.symlink_to(workspace / output)
            else:
                say(f"Trying stage '{name}':")
                _run(name, workers)
    return len(graph.stages)


def _run(name: str, workers: Workers) -> None:
    workers.start(name)
    try:
        _, status = workers.wait()
    finally:
        workers.ask_to_stop()
    if status:
        raise killed(name) if status < 0 else UserError(f"the smoke test failed in {name}")


def _shortened(config: Config) -> Config:
    steps: dict[str, Any] = {}
    for key, step in config:
        if isinstance(step, TrainedStep):
            steps[key] = step = _with(step, training=_with(step.training, **_TRAINING))
        if isinstance(step, SyntheticText):
            steps[key] = _with(step, max_lines=_LINES_TO_DECODE, shards=1)
    # So short a training writes nothing that is fit to learn from.
    steps["student"] = _with(steps["student"], use_bitext=True)
    data = _with(config.data, split_lines=_SAMPLE.to_score)
    filters = _with(config.filters, max_dropped=1.0)  # the first lines may be unlike the rest
    steps["scoring"] = _with(config.scoring, translations={})  # they are of the whole sets
    return _with(config, **steps, data=data, filters=filters).on_sample(_SAMPLE)


def _with(settings: S, **changes: Any) -> S:
    return settings.model_copy(update=changes)


def _absolute(origin: Origin) -> Origin:
    files = {name: LocalFile(path=x.path.absolute(), md5=x.md5) for name, x in origin.files.items()}
    return _with(origin, files=files)


def _copied(graph: Graph, inventory: Inventory, lock: Lock) -> Iterator[str]:
    """The sources that the workspace has already, and that need no second download."""
    for name, stage in graph.stages.items():
        is_here = isinstance(stage.job, Ingest) and all(map(Path.exists, stage.job.outputs))
        if is_here and lock.sources(name) == inventory.hashes[name]:
            yield name
