"""Commands that make a workspace and run it."""

import argparse
import math
from contextlib import suppress
from pathlib import Path

from teachback.cli.flags import REPEATED, AddCommand, add_label, add_seed, add_trial


def add_commands(add: AddCommand) -> None:
    init = add("init", "create a workspace")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument(
        "--profile",
        choices=["demo", "small", "gpu", "wmt21"],
        help="the sizes and budgets to start from (default: small with your text, else demo)",
    )
    init.add_argument(
        "--corpus",
        type=Path,
        metavar="FOLDER",
        help="holds parallel/<pair>/{train,dev,test}.<lang> and mono/<lang>.txt",
    )
    init.add_argument(
        "--bitext",
        type=Path,
        **REPEATED,
        metavar="FILE",
        help="or a file of sentence pairs, with --pairs; repeat it for several",
    )
    init.add_argument(
        "--monolingual",
        nargs="+",
        default=[],
        metavar="LANG=FILE",
        help="text in one language, beside --bitext",
    )
    for flag, meaning in {
        "--pairs": "the pairs to use (default: all)",
        "--helpers": "pairs that only the multilingual models learn",
        "--directions": "the only ones to build systems for (default: both ways of each pair)",
    }.items():
        init.add_argument(flag, type=_names, default=[], metavar="en-ha,...", help=meaning)
    init.add_argument(
        "--hours",
        type=_hours,
        metavar="H",
        help="fill this much time on this machine (default: what the text needs, up to 2 hours)",
    )
    init.add_argument(
        "--control",
        action="store_true",
        help="also train plain bilingual models for as long as the recipe, to compare with",
    )
    init.add_argument(
        "--pretrained",
        metavar="NAME",
        help="fine-tune this NLLB or M2M-100 model: its name on the hub, or ./a-folder",
    )
    init.add_argument(
        "--unpickle", action="store_true", help="trust its weights if they are a pickle"
    )

    plan = add("plan", "check params.yaml, refresh dvc.yaml, and say what would run, and how long")
    add_trial(plan)
    plan.add_argument(
        "--no-estimate", dest="is_timed", action="store_false", help="do not time this machine"
    )

    run = add("run", "plan, run what is out of date as `dvc repro` would, and print the scores")
    add_label(run)
    which = run.add_mutually_exclusive_group()
    which.add_argument(
        "--variant", dest="variants", **REPEATED, metavar="NAME", help="repeat it for several"
    )
    which.add_argument(
        "--all-variants", dest="every_variant", action="store_true", help="the base, and each"
    )
    add_seed(run, "each in turn")
    run.add_argument(
        "--until",
        **REPEATED,
        metavar="STAGE",
        help="a stage, or its first words, such as baseline",
    )
    run.add_argument(
        "--smoke-test",
        dest="is_smoke_test",
        action="store_true",
        help="try every stage briefly on a sample of the text, and keep nothing",
    )

    keep = add("keep", "keep stored results in use after an upgrade, so that they do not rerun")
    keep.add_argument(
        "stages", nargs="*", metavar="STAGE", help="a stage, or its first words (default: all)"
    )
    keep.add_argument("--undo", action="store_true", help="let them rerun after all")

    preflight = add("preflight", "train, export and decode a tiny model, to try this machine")
    preflight.add_argument("--device", choices=["cpu", "cuda"], help="(default: runtime.device)")

    stage = add("stage", None)  # for dvc.yaml, so not listed
    stage.add_argument("name")
    add_trial(stage)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")] if text else []


def _hours(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number above 0, such as 1.5, not {text!r}")
