"""teachback translate"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from teachback.api import Translator
from teachback.cli.console import Console
from teachback.corpus.sampling import batched
from teachback.errors import UserError
from teachback.translation.beam_search import at_nearest_precision
from teachback.translation.manifest import WEIGHTS
from teachback.translation.translator import load_system

_LINES_AT_ONCE = 1000

_Translate = Callable[[Sequence[str]], list[str]]


def translate(
    source: str | None,
    target: str | None,
    system: str,
    model: str | None,
    variant: str,
    seed: int | None,
) -> None:
    if model:
        run = _exported(model, source, target)
    else:
        run = _in_workspace(system=system, variant=variant, seed=seed, source=source, target=target)
    for lines in batched(_standard_input(), 1 if sys.stdin.isatty() else _LINES_AT_ONCE):
        for translation in run(lines):
            sys.stdout.buffer.write(translation.encode() + b"\n")
        sys.stdout.buffer.flush()


def _exported(folder: str, source: str | None, target: str | None) -> _Translate:
    translator = Translator(folder)
    translator.translate([], source=source, target=target)  # refuses before it waits for input
    return lambda lines: translator.translate(lines, source=source, target=target)


def _in_workspace(**flags: Any) -> _Translate:
    from teachback.cli.systems.choosing import Choice, system_folder
    from teachback.config.loading import load_config
    from teachback.history.archive import Archive

    runtime = load_config().runtime
    with system_folder(Choice(model=None, **flags), Archive(), leave_out=(WEIGHTS,)) as found:
        if found.chosen:
            Console().note(f"Translating with {found.chosen.describe([found.direction])}.")
        decoding = at_nearest_precision(found.decoding, found.decoding.precision, runtime)
        translator = load_system(found.path, decoding, runtime)
    return partial(translator.translate, direction=found.direction)


def _standard_input() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            yield line.decode()
        except UnicodeDecodeError:
            raise UserError(f"standard input, line {number} is not UTF-8; convert it") from None
