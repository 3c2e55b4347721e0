"""teachback translate"""

import sys
from collections.abc import Iterator

from teachback.config.languages import Direction
from teachback.config.loading import load_config
from teachback.corpus.sampling import batched
from teachback.errors import UserError
from teachback.pipeline.recipe import build_graph
from teachback.translation.translator import load_system

_LINES_AT_ONCE = 1000


def translate(source: str, target: str, system: str) -> None:
    config, direction = load_config(), Direction((source, target))
    folder = build_graph(config).find_system(system, direction)
    translator = load_system(folder, config.decoding, config.runtime)
    for lines in batched(_standard_input(), 1 if sys.stdin.isatty() else _LINES_AT_ONCE):
        for translation in translator.translate(lines, direction):
            sys.stdout.buffer.write(translation.encode() + b"\n")
        sys.stdout.buffer.flush()


def _standard_input() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            yield line.decode()
        except UnicodeDecodeError:
            raise UserError(f"standard input, line {number} is not UTF-8; convert it") from None
