"""Renders the graph as dvc.yaml."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from teachback.config.params import PARAMS
from teachback.config.trials import Trial
from teachback.pipeline import layout
from teachback.pipeline.graph import CHECK, PUBLISH, Graph, Stage

GENERATED = "# Generated from params.yaml by `teachback plan`. Do not edit."

_ALL_PARAMS = f"""\
    params:
    - {PARAMS}:"""
_ALWAYS = "    always_changed: true"

_PLOTS = f"""\
plots:
- {layout.CURVES}:
    x: update
    y: [train_loss, dev_loss]
    y_label: nats per token"""


def render_dvc_yaml(graph: Graph) -> str:
    """Names and paths here are ours, and made of letters, digits and `-_./+`: none needs quoting.

    No setting appears. A stage's one DVC parameter is the fingerprint that `check` takes of its
    job, so this file changes only with the shape of the graph, or with the trial.
    """
    lines = [GENERATED, "stages:", *_check(graph.trial)]
    for stage in graph.stages.values():
        lines += _stage(stage)
    lines += [*_header(PUBLISH), *_paths("deps", (stage.record for stage in graph.last_stages))]
    lines.append(_ALWAYS)
    return "\n".join([*lines, _PLOTS]) + "\n"


def render_one_stage(stage: Stage | Trial) -> str:
    """For a pod. A trial stands for its `check`."""
    lines = _stage(stage) if isinstance(stage, Stage) else _check(stage)
    return "\n".join([GENERATED, "stages:", *lines]) + "\n"


def planned_trial() -> Trial:
    """The variant and the seed that this workspace's dvc.yaml is for."""
    text = layout.DVC_YAML.read_text(encoding="utf-8") if layout.DVC_YAML.exists() else ""
    check = f"    cmd: {command_line(CHECK)}"
    return Trial.from_command(next((x for x in text.splitlines() if x.startswith(check)), ""))


def command_line(name: str, *flags: str) -> str:
    return shlex.join(["sh", layout.LAUNCHER.as_posix(), name, *flags])


def _check(trial: Trial) -> list[str]:
    outputs = _paths("outs", [layout.JOBS, layout.FINGERPRINTS])
    return [*_header(CHECK, *trial.flags), _ALL_PARAMS, _ALWAYS, *outputs]


def _stage(stage: Stage) -> list[str]:
    frozen = stage.job.frozen_outputs
    return [
        *_header(stage.name),
        "    params:",
        f"    - {layout.FINGERPRINTS}: [{stage.name}]",
        *_paths("deps", stage.job.inputs),
        *_paths("outs", (path for path in stage.outputs if path not in [layout.HEADLINE, *frozen])),
        *(f"    - {path.as_posix()}: {{persist: true}}" for path in frozen),
        *_paths("metrics", (path for path in stage.outputs if path == layout.HEADLINE)),
    ]


def _header(name: str, *flags: str) -> list[str]:
    return [f"  {name}:", f"    cmd: {command_line(name, *flags)}"]


def _paths(key: str, paths: Iterable[Path]) -> list[str]:
    items = [f"    - {path.as_posix()}" for path in paths]
    return [f"    {key}:", *items] if items else []
