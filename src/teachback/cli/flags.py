"""The flags that several commands share."""

import argparse
from collections.abc import Callable
from typing import Any

SYSTEM_HELP = "a row of the tables (default: final)"
REPEATED: dict[str, Any] = {"action": "append", "default": []}

AddCommand = Callable[[str, str | None], argparse.ArgumentParser]  # a name, and any purpose


def add_direction(command: argparse.ArgumentParser, required: bool = True) -> None:
    command.add_argument("--from", dest="source", required=required, metavar="LANG")
    command.add_argument("--to", dest="target", required=required, metavar="LANG")


def add_label(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--label", type=_label, metavar="TEXT", help="names the run (default: what changed)"
    )


def add_json(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", dest="as_json", action="store_true", help="print JSON")


def add_system(command: argparse.ArgumentParser, instead: str, meaning: str) -> None:
    add_direction(command, required=False)
    choice = command.add_mutually_exclusive_group()
    choice.add_argument("--system", default="final", help=SYSTEM_HELP)
    choice.add_argument("--model", metavar=instead, help=meaning)


def add_seed(command: argparse.ArgumentParser, default: str) -> None:
    meaning = f"one of training.seed (default: {default})"
    command.add_argument("--seed", type=int, metavar="N", help=meaning)


def add_trial(command: argparse.ArgumentParser) -> None:
    command.add_argument("--variant", default="base", metavar="NAME", help="under `variants`")
    add_seed(command, "the first")


def _label(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("is empty")
    return text
