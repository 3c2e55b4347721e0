"""teachback plan"""

import textwrap
from collections import defaultdict
from collections.abc import Sequence

from teachback.cli.console import Console
from teachback.pipeline.plan import Plan, make_plan


def plan() -> None:
    show_plan(make_plan(Console()))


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


def _print_group(heading: str, stages: Sequence[str]) -> None:
    names = textwrap.fill("  ".join(stages), 96, break_on_hyphens=False, break_long_words=False)
    print(heading, textwrap.indent(names, "  "), sep="\n")
