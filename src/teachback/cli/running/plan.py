"""teachback plan and preflight: what to ask before a run."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from teachback.cli.console import Console
from teachback.cli.flags import Seed, Variant
from teachback.cli.trials import open_one_trial
from teachback.config.params import load_config
from teachback.config.trials import BASE
from teachback.errors import UserError
from teachback.pipeline.dvc.dvc_yaml import planned_trial
from teachback.pipeline.workspace.plan import Plan, make_plan
from teachback.pipeline.workspace.preflight import run_preflight
from teachback.planning.api_usage import api_usage
from teachback.planning.estimate import estimate


def plan(*, variant: Variant = BASE, seed: Seed = None, no_estimate: bool = False) -> None:
    """Check params.yaml, refresh dvc.yaml, and say what would run, and how long.

    Args:
        no_estimate: do not time this machine
    """
    config, graph = open_one_trial(variant, seed, console := Console())
    show_plan(found := make_plan(config, graph, console))
    pending = [name for name in graph.stages if name not in found.current]
    for sentence in api_usage(graph, pending, config.runtime):
        print(sentence)
    if no_estimate or not pending:
        return
    try:
        time = estimate(config, graph, pending)
    except UserError as error:  # as when the settings are for a cluster's GPUs
        console.note(f"there is no estimate for this machine: {error}")
        return
    print(f"That takes about {time} on this machine, less whatever DVC has cached.")
    if time.left_out:
        print(f"It leaves out {' and '.join(time.left_out)}.")


def show_plan(found: Plan) -> None:
    by_reason = defaultdict(list)
    for stage, reason in found.stale.items():
        by_reason[reason].append(stage)
    for reason, stages in by_reason.items():
        _print_group(f"To run ({reason}):", stages)
    if found.downstream:
        _print_group("To run if their inputs then differ:", found.downstream)
    print(
        f"{len(found.stale)} to run, {len(found.downstream)} may follow, "
        f"{len(found.current)} up to date.",
        flush=True,
    )


def preflight(*, device: Literal["cpu", "cuda"] | None = None) -> None:
    """Train, export and decode a tiny model, to try this machine.

    Args:
        device: (default: runtime.device)
    """
    config = load_config(trial=planned_trial())
    if device:
        runtime = config.runtime.model_copy(update={"device": device})
        config = config.model_copy(update={"runtime": runtime})
    run_preflight(config, Console("preflight"))


def _print_group(heading: str, stages: Sequence[str]) -> None:
    names = textwrap.fill("  ".join(stages), 96, break_on_hyphens=False, break_long_words=False)
    print(heading, textwrap.indent(names, "  "), sep="\n")
