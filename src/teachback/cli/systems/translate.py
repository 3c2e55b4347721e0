"""teachback translate"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from teachback.api import Translator
from teachback.corpus.sampling import batched
from teachback.errors import UserError
from teachback.translation.translator import load_system

_LINES_AT_ONCE = 1000

_Translate = Callable[[Sequence[str]], list[str]]


def translate(source: str | None, target: str | None, system: str, model: str | None) -> None:
    run = _exported(model, source, target) if model else _in_workspace(system, source, target)
    for lines in batched(_standard_input(), 1 if sys.stdin.isatty() else _LINES_AT_ONCE):
        for translation in run(lines):
            sys.stdout.buffer.write(translation.encode() + b"\n")
        sys.stdout.buffer.flush()


def _exported(folder: str, source: str | None, target: str | None) -> _Translate:
    translator = Translator(folder)
    translator.translate([], source=source, target=target)  # refuses before it waits for input
    return lambda lines: translator.translate(lines, source=source, target=target)


def _in_workspace(system: str, source: str | None, target: str | None) -> _Translate:
    from teachback.cli.trials import planned_graph

    config, graph = planned_graph()
    direction, folder = graph.find_system(system, source, target)
    translator = load_system(folder, config.decoding, config.runtime)
    return partial(translator.translate, direction=direction)


def _standard_input() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            yield line.decode()
        except UnicodeDecodeError:
            raise UserError(f"standard input, line {number} is not UTF-8; convert it") from None
