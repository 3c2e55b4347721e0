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
from teachback.translation.translator import load_system


class Translator:
    """It needs no workspace, and imports neither torch, DVC nor MLflow.

    `beam_size` is by default the one that was scored. `threads` is by default every core.
    Threads may share one translator.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        device: Literal["auto", "cpu", "cuda"] = "auto",
        threads: int | None = None,
        beam_size: int | None = None,
    ) -> None:
        if device not in ("auto", "cpu", "cuda"):
            raise UserError(f"device is auto, cpu or cuda, not {device!r}")
        for name, count in (("threads", threads), ("beam_size", beam_size)):
            if count is not None and not (isinstance(count, int) and count >= 1):
                raise UserError(f"{name} is a whole number from 1 up, not {count!r}")
        package, runtime = Package.read(Path(folder)), Runtime(device=device, threads=threads)
        scored = package.decoding
        decoding = at_nearest_precision(scored.with_beam(beam_size), scored.precision, runtime)
        loaded = {
            name: load_system(Path(folder, name), decoding, runtime)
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
        direction = choose_direction(self._systems, source, target)
        lines = text.split("\n") if isinstance(text, str) else list(text)
        if wrong := [each for each in lines if not isinstance(each, str)]:
            raise TypeError(f"expected text to translate, not {wrong[0]!r}")
        translations = self._systems[direction].translate(lines, direction)
        return "\n".join(translations) if isinstance(text, str) else translations
