"""The parser. Each group of commands lists its own, and their flags, in its __init__.py."""

import argparse
from functools import partial
from typing import Any

from teachback.cli import cluster, results, running, sources, systems, text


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

    def add(package: str, name: str, purpose: str | None) -> argparse.ArgumentParser:
        listed: dict[str, Any] = {"help": purpose} if purpose else {}
        command = commands.add_parser(name, description=purpose, allow_abbrev=False, **listed)
        command.register("action", None, _KeepEveryValue)
        command.set_defaults(package=package)
        return command

    for group in (running, results, cluster, text, sources, systems):
        group.add_commands(partial(add, group.__name__))
    return parser


class _KeepEveryValue(argparse.Action):
    """For every flag that names no other action. argparse's own keeps only a repeat's value."""

    _given_to: argparse.Namespace | None = None

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        if self._given_to is namespace:
            earlier = getattr(namespace, self.dest)
            if isinstance(values, list):
                values = earlier + values
            elif values != earlier:
                raise argparse.ArgumentError(self, "takes one value, and was given twice")
        self._given_to = namespace
        setattr(namespace, self.dest, values)


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"teachback {version('teachback')}")
        parser.exit()
