"""The commands and their flags."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

_SYSTEM = "a row of the tables (default: final)"
_REPEATED: dict[str, Any] = {"action": "append", "default": []}

_AddCommand = Callable[[str, str], argparse.ArgumentParser]  # from its name and its purpose


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="teachback", description="Builds translation systems for languages with little data."
    )
    parser.add_argument(
        "--version",
        action=_ShowVersion,
        nargs=0,
        default=argparse.SUPPRESS,
        help="show the version and exit",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    for add_group in (_add_running, _add_tracking, _add_kubeflow, _add_checking, _add_systems):
        add_group(add)

    stage = commands.add_parser("stage")  # for dvc.yaml, so not listed
    stage.add_argument("name")
    _add_trial(stage)
    task = commands.add_parser("task")  # likewise, for the containers of a pipeline
    for name, kind in (("path", Path), ("uri", str), ("executor_output", Path), ("name", str)):
        task.add_argument(name, type=kind)
    task.add_argument("given", nargs=argparse.REMAINDER)
    return parser


def _add_running(add: _AddCommand) -> None:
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
        "--bitext", type=Path, metavar="FILE", help="or one file of sentence pairs, with --pairs"
    )
    init.add_argument(
        "--monolingual",
        action="extend",
        nargs="+",
        default=[],
        metavar="LANG=FILE",
        help="text in one language, beside --bitext",
    )
    init.add_argument("--pairs", metavar="en-ha,...", help="the pairs to use (default: all)")
    init.add_argument(
        "--helpers", metavar="en-de,...", help="pairs that only the multilingual models learn"
    )

    plan = add("plan", "check params.yaml, refresh dvc.yaml, and say what would run, and how long")
    _add_trial(plan)
    plan.add_argument(
        "--no-estimate", dest="is_timed", action="store_false", help="do not time this machine"
    )

    run = add("run", "plan, run what is out of date as `dvc repro` would, and print the scores")
    _add_label(run)
    which = run.add_mutually_exclusive_group()
    which.add_argument(
        "--variant", dest="variants", **_REPEATED, metavar="NAME", help="repeat it for several"
    )
    which.add_argument(
        "--all-variants", dest="every_variant", action="store_true", help="the base, and each"
    )
    _add_seed(run, "each in turn")
    run.add_argument(
        "--until",
        **_REPEATED,
        metavar="STAGE",
        help="a stage, or its first words, such as baseline",
    )


def _add_tracking(add: _AddCommand) -> None:
    compare = add("compare", "set variants side by side: mean, deviation and significance")
    compare.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="variants or runs; the rest are tested against the first (default: base, and each)",
    )
    compare.add_argument("--system", default="final", help=_SYSTEM)
    compare.add_argument(
        "--set", dest="sets", **_REPEATED, metavar="SET", help="(default: dev and every test set)"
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
    _add_json(lineage)

    _add_label(add("publish", "bring MLflow up to date with every run in history/"))

    promote = add("promote", "make the candidate the champion, unless it is worse on dev")
    _add_direction(promote, required=False)
    promote.add_argument(
        "--version", dest="number", type=int, metavar="N", help="in place of the candidate"
    )
    promote.add_argument("--force", action="store_true", help="even if it is worse")
    promote.add_argument("--rollback", action="store_true", help="go back to the one before")

    gc = add("gc", "free the disk of earlier runs, but keep every registered model")
    gc.add_argument("--keep", **_REPEATED, metavar="RUN", help="keep all of this run too")
    gc.add_argument(
        "--unregister",
        action="store_true",
        help="also remove earlier model versions, unless they have an alias or were champion",
    )
    gc.add_argument("--yes", action="store_true", help="without it, only say what would go")


def _add_kubeflow(add: _AddCommand) -> None:
    compile_ = add("compile", "write this workspace's pipeline for Kubeflow")
    compile_.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("pipeline.yaml"),
        metavar="FILE",
        help="(default: %(default)s)",
    )
    compile_.add_argument("--components", type=Path, metavar="DIR", help="write its components too")
    _add_trial(compile_)

    submit = add("submit", "push this workspace's sources and results, and run it on Kubeflow")
    submit.add_argument("--host", metavar="URL", help="of KFP (default: cluster.host)")
    submit.add_argument("--namespace", help="(default: cluster.namespace)")
    submit.add_argument("--token", help="(default: $TEACHBACK_KFP_TOKEN, which is safer)")
    submit.add_argument("--follow", action="store_true", help="wait for the run to end")
    _add_label(submit)
    _add_trial(submit)

    pull = add("pull", "bring a Kubeflow run's parameters, lock and outputs here; or list them")
    pull.add_argument("name", nargs="?", metavar="RUN", help="its name, or KFP's id for it")
    pull.add_argument("--force", action="store_true", help="even over local edits")


def _add_checking(add: _AddCommand) -> None:
    preflight = add("preflight", "train, export and decode a tiny model, to try this machine")
    preflight.add_argument("--device", choices=["cpu", "cuda"], help="(default: runtime.device)")

    preview = add("preview", "print a source's segments as they are read, before filtering")
    preview.add_argument("files", nargs="+", metavar="FILE", help="one file, or one a language")
    preview.add_argument("--langs", dest="languages", nargs="+", required=True, metavar="LANG")
    reading = preview.add_argument_group("how to read it, as a source's keys of the same names")
    reading.add_argument("--member", help="of an archive: a name or a glob, which may hold {lang}")
    reading.add_argument(
        "--format", help="text, tsv, csv, xlsx, jsonl, parquet, tmx, xliff, wmt or sgm"
    )
    reading.add_argument("--encoding", help="such as cp1252")
    reading.add_argument("--columns", metavar="en=2,ha=3", help="by name, or by number from 1")
    reading.add_argument("--sheet", help="of a workbook")
    reading.add_argument(
        "--quoting", action=argparse.BooleanOptionalAction, help="whether quotes enclose cells"
    )


def _add_systems(add: _AddCommand) -> None:
    translate = add("translate", "translate standard input, line for line")
    _add_system(translate, "FOLDER", "an export; it needs no workspace")

    score = add("score", "score translations with BLEU, chrF and chrF++")
    score.add_argument("hypotheses", nargs="+", metavar="HYP")
    score.add_argument(
        "--ref",
        dest="references",
        action="append",
        required=True,
        metavar="REF",
        help="repeat it for several references",
    )
    score.add_argument(
        "--lang", dest="language", required=True, metavar="LANG", help="the language of the files"
    )
    _add_json(score)

    export = add("export", "write a system as a folder that needs no workspace")
    export.add_argument("folder", type=Path, metavar="DIR")
    export.add_argument(
        "--format",
        dest="form",
        choices=["teachback", "fairseq", "ctranslate2"],
        default="teachback",
        help="(default: teachback, with a model card and every direction)",
    )
    _add_system(export, "URI", "a registered version, such as models:/NAME@champion")

    import_ = add("import", "make a system of a fairseq Transformer, to compare or to start from")
    import_.add_argument("checkpoint", type=Path, metavar="CHECKPOINT")
    import_.add_argument("folder", type=Path, metavar="DIR")
    _add_direction(import_)
    files: dict[str, Any] = {"type": Path, "nargs": "+", "metavar": "FILE"}
    import_.add_argument(
        "--sentencepiece", **files, required=True, help="one model, or one for each language"
    )
    import_.add_argument(
        "--dictionary",
        **files,
        dest="dictionaries",
        help="one, or one for each language (default: dict.LANG.txt beside the checkpoint)",
    )
    import_.add_argument(
        "--tag",
        dest="tags",
        action="append",
        default=[],
        metavar="PIECE",
        help="put this before every source sentence",
    )
    import_.add_argument("--unpickle", action="store_true", help="agree to read a pickle")

    fairseq = add("fairseq", "install the official fairseq, or run one of its commands")
    fairseq.add_argument(
        "tool", choices=["install", "preprocess", "train", "generate", "interactive", "validate"]
    )
    fairseq.add_argument("arguments", nargs=argparse.REMAINDER, help="for that command")


def _add_direction(command: argparse.ArgumentParser, required: bool = True) -> None:
    command.add_argument("--from", dest="source", required=required, metavar="LANG")
    command.add_argument("--to", dest="target", required=required, metavar="LANG")


def _add_label(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--label", type=_label, metavar="TEXT", help="names the run (default: what changed)"
    )


def _add_json(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", dest="as_json", action="store_true", help="print JSON")


def _add_system(command: argparse.ArgumentParser, instead: str, meaning: str) -> None:
    _add_direction(command, required=False)
    choice = command.add_mutually_exclusive_group()
    choice.add_argument("--system", default="final", help=_SYSTEM)
    choice.add_argument("--model", metavar=instead, help=meaning)


def _add_seed(command: argparse.ArgumentParser, default: str) -> None:
    meaning = f"one of training.seed (default: {default})"
    command.add_argument("--seed", type=int, metavar="N", help=meaning)


def _add_trial(command: argparse.ArgumentParser) -> None:
    command.add_argument("--variant", default="base", metavar="NAME", help="under `variants`")
    _add_seed(command, "the first")


def _label(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("is empty")
    return text


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"teachback {version('teachback')}")
        parser.exit()
