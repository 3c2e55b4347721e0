"""Runs the product's own stages in a temporary workspace, without DVC's bookkeeping."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from teachback.cli.console import Console
from teachback.config.overrides import dump_params
from teachback.config.params import PARAMS, parse_config
from teachback.pipeline import layout
from teachback.pipeline.execution.runner import run_stage
from teachback.pipeline.recipe.recipe import build_graph
from teachback.pipeline.workspace.check import write_jobs
from teachback.stages.record import read_record


class Quiet(Console):
    def note(self, message: str) -> None:
        pass


@contextmanager
def temporary_workspace() -> Iterator[None]:
    with TemporaryDirectory() as folder, chdir(folder):
        yield


def pair_sources(corpus: Path, pair: str) -> dict[str, str]:
    folder = corpus / "parallel" / pair
    return {part: str(folder / f"{part}.{{lang}}") for part in ("train", "dev", "test")}


def run(params: dict[str, Any], *targets: str) -> None:
    """Runs whichever of the targets and their ancestors have not run yet."""
    config = parse_config(params)
    graph = build_graph(config)
    PARAMS.write_text(dump_params(params), encoding="utf-8")
    write_jobs(config, graph, Quiet())
    for name in graph.needed_for(targets):
        if not graph.stages[name].record.exists():
            run_stage(name, Quiet())


def facts(stage: str) -> dict[str, Any]:
    return read_record(layout.record_file(stage)).facts
