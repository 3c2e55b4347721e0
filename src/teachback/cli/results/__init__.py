"""Commands that compare, trace and keep results."""

from pathlib import Path
from typing import Any

from teachback.cli.flags import (
    REPEATED,
    SYSTEM_HELP,
    AddCommand,
    add_direction,
    add_json,
    add_label,
)


def add_commands(add: AddCommand) -> None:
    compare = add("compare", "set variants side by side: mean, deviation and significance")
    compare.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="variants or runs; the rest are tested against the first (default: base, and each)",
    )
    compare.add_argument("--system", default="final", help=SYSTEM_HELP)
    compare.add_argument(
        "--set", dest="sets", **REPEATED, metavar="SET", help="(default: dev and every test set)"
    )
    compare.add_argument("--metric", choices=["bleu", "chrf", "chrfpp"], default="bleu")
    compare.add_argument("--format", dest="form", choices=["text", "csv", "latex"], default="text")

    ui = add("ui", "compare the scores of systems and runs in MLflow")
    ui.add_argument("--port", type=int, help="(default: 5000, or any that is free)")
    ui.add_argument("--no-browser", dest="browser", action="store_false", help="only print links")

    lineage = add("lineage", "trace a model, corpus or score to its sources; or list the runs")
    lineage.add_argument(
        "name",
        nargs="?",
        metavar="X",
        help="a system (final/en-ha), a score (test/final/en-ha), a stage (bt1-en-ha), "
        "a path under outputs/, a DVC hash, or models:/NAME@ALIAS",
    )
    lineage.add_argument("--run", help="an id, a label or `previous` (default: current)")
    lineage.add_argument(
        "--diff", nargs="*", metavar="RUN", help="compare two runs (default: previous current)"
    )
    lineage.add_argument("--restore", type=Path, metavar="DIR", help="copy X to a new folder")
    add_json(lineage)

    add_label(add("publish", "bring MLflow up to date with every run in history/"))

    retrain = add("retrain", "continue the champions on more text, for a fraction of the time")
    files: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
    retrain.add_argument(
        "--bitext", **files, metavar="[PAIR=]FILE", help="new sentence pairs, as a path or a URL"
    )
    retrain.add_argument(
        "--monolingual", **files, metavar="LANG=FILE", help="new text in one language"
    )
    retrain.add_argument(
        "--hours",
        type=float,
        metavar="H",
        help="fill this much time on this machine (default: a few passes over the bitext)",
    )
    add_label(retrain)
    retrain.add_argument(
        "--no-run", dest="runs", action="store_false", help="only write the settings"
    )

    promote = add("promote", "make the candidate the champion, unless it is worse on dev")
    add_direction(promote, required=False)
    promote.add_argument(
        "--version", dest="number", type=int, metavar="N", help="in place of the candidate"
    )
    promote.add_argument("--force", action="store_true", help="even if it is worse")
    promote.add_argument("--rollback", action="store_true", help="go back to the one before")

    gc = add("gc", "free the disk of earlier runs, but keep every registered model")
    gc.add_argument("--keep", **REPEATED, metavar="RUN", help="keep all of this run too")
    gc.add_argument(
        "--unregister",
        action="store_true",
        help="also remove earlier model versions, unless they have an alias or were champion",
    )
    gc.add_argument(
        "--unshared", action="store_true", help="no other workspace uses this one's DVC cache"
    )
    gc.add_argument("--yes", action="store_true", help="without it, only say what would go")
