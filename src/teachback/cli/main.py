"""The command line. A command's module is imported only when it runs, so that help is instant."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from teachback.errors import UserError

# Python's default of 700 spends a fifth of torch's import in the collector.
ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    arguments = vars(_parser().parse_args(argv))
    command = arguments.pop("command")
    try:
        status = getattr(import_module(f"teachback.cli.{command}"), command)(**arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `teachback translate | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return int(status or 0)


def _parser() -> argparse.ArgumentParser:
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

    init = add("init", "create a workspace")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument(
        "--profile",
        choices=["demo", "small", "wmt21"],
        help="the sizes and budgets to start from (default: small with --corpus, else demo)",
    )
    init.add_argument(
        "--corpus",
        type=Path,
        metavar="FOLDER",
        help="holds parallel/<pair>/{train,dev,test}.<lang> and mono/<lang>.txt",
    )
    init.add_argument("--pairs", metavar="en-ha,...", help="the pairs to use (default: all)")
    init.add_argument(
        "--helpers", metavar="en-de,...", help="pairs that only the multilingual models learn"
    )

    add("plan", "check params.yaml, refresh dvc.yaml, and list what would run and why")
    add("run", "plan, run `dvc repro`, and print the scores")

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

    translate = add("translate", "translate standard input, line for line")
    translate.add_argument("--from", dest="source", required=True, metavar="LANG")
    translate.add_argument("--to", dest="target", required=True, metavar="LANG")
    translate.add_argument("--system", default="final", help="a row of the tables (default: final)")

    score = add("score", "score translations with BLEU and chrF")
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
    score.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    commands.add_parser("stage").add_argument("name")  # for dvc.yaml, so not listed
    return parser


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"teachback {version('teachback')}")
        parser.exit()
