"""The Python API: translate with a folder that `teachback export` wrote."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, overload

from teachback.config.languages import choose_direction
from teachback.config.models import Runtime
from teachback.errors import UserError
from teachback.translation.beam_search import at_nearest_precision
from teachback.translation.package import Package
from teachback.translation.text.translator import Translation, load_translator


class Translator:
    """It needs no workspace, and imports neither torch, DVC nor MLflow.

    `beam_size` is by default the one that was scored. `threads` is by default every core.
    Without `split_sentences`, each line is taken for one sentence.
    Threads may share one translator.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        device: Literal["auto", "cpu", "cuda"] = "auto",
        threads: int | None = None,
        beam_size: int | None = None,
        split_sentences: bool = True,
    ) -> None:
        if device not in ("auto", "cpu", "cuda"):
            raise UserError(f"device is auto, cpu or cuda, not {device!r}")
        for name, count in (("threads", threads), ("beam_size", beam_size)):
            if count is not None:
                _require_count(name, count)
        package, runtime = Package.read(Path(folder)), Runtime(device=device, threads=threads)
        scored = package.decoding
        decoding = at_nearest_precision(scored.with_beam(beam_size), scored.precision, runtime)
        loaded = {
            name: load_translator(Path(folder, name), decoding, runtime, split_sentences)
            for name in set(package.systems.values())
        }
        self._systems = {direction: loaded[name] for direction, name in package.systems.items()}

    @property
    def directions(self) -> list[tuple[str, str]]:
        """Each source language with its target."""
        return [direction.languages for direction in self._systems]

    @overload
    def translate(  # type: ignore[overload-overlap]  # a str is an iterable of str too
        self, text: str, *, source: str | None = None, target: str | None = None
    ) -> str: ...

    @overload
    def translate(
        self, text: Iterable[str], *, source: str | None = None, target: str | None = None
    ) -> list[str]: ...

    def translate(
        self, text: str | Iterable[str], *, source: str | None = None, target: str | None = None
    ) -> str | list[str]:
        """One translation for each item, in order. A str is translated line for line.

        Give as much of `source` and `target` as it takes to pick one direction.
        """
        translations = [each.text for each in self.review(text, source=source, target=target)]
        return "\n".join(translations) if isinstance(text, str) else translations

    def review(
        self,
        text: str | Iterable[str],
        *,
        source: str | None = None,
        target: str | None = None,
        n_best: int = 1,
    ) -> list[Translation]:
        """As `translate`, with each line's confidence, its flags and up to `n_best` hypotheses."""
        _require_count("n_best", n_best)
        direction = choose_direction(self._systems, source, target)
        lines = text.split("\n") if isinstance(text, str) else list(text)
        if wrong := [each for each in lines if not isinstance(each, str)]:
            raise TypeError(f"expected text to translate, not {wrong[0]!r}")
        return self._systems[direction].review(lines, direction, n_best)


def _require_count(name: str, count: object) -> None:
    if not (isinstance(count, int) and count >= 1):
        raise UserError(f"{name} is a whole number from 1 up, not {count!r}")
