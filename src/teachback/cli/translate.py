"""teachback translate"""

import sys
from collections.abc import Iterator
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.loading import load_config
from teachback.corpus.sampling import batched
from teachback.errors import UserError
from teachback.pipeline.graph import System
from teachback.pipeline.recipe import build_graph
from teachback.translation.translator import load_system

_LINES_AT_ONCE = 1000


def translate(source: str, target: str, system: str) -> None:
    config, direction = load_config(), Direction((source, target))
    folder = _find(build_graph(config).systems, system, direction)
    translator = load_system(folder, config.decoding, config.runtime)
    for lines in batched(_standard_input(), 1 if sys.stdin.isatty() else _LINES_AT_ONCE):
        for translation in translator.translate(lines, direction):
            sys.stdout.buffer.write(translation.encode() + b"\n")
        sys.stdout.buffer.flush()


def _find(systems: dict[str, System], name: str, direction: Direction) -> Path:
    if name not in systems:
        raise UserError(f"--system: there is no {name!r}; choose from {', '.join(systems)}")
    if direction not in systems[name]:
        others = [other for other, system in systems.items() if direction in system]
        raise UserError(
            f"{name} does not translate {direction}; it has {', '.join(map(str, systems[name]))}"
            + (f". Try --system {others[-1]}" if others else "")
        )
    if not (folder := systems[name][direction]).is_dir():
        raise UserError(f"{folder} is not here yet; run `teachback run`, or `dvc pull`")
    return folder


def _standard_input() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            yield line.decode()
        except UnicodeDecodeError:
            raise UserError(f"standard input, line {number} is not UTF-8; convert it") from None
