"""The Python API: translate with a folder that `teachback export` wrote."""

import logging
import os
from collections.abc import Iterable, Sequence
from copy import copy
from pathlib import Path
from typing import Literal, Self, overload

from teachback.config.languages import Direction, choose_direction, matching_directions
from teachback.config.models import Runtime
from teachback.errors import UserError
from teachback.translation.approved_text import GLOSSARY, MEMORY, read_pairs
from teachback.translation.beam_search import at_nearest_precision
from teachback.translation.package import Package
from teachback.translation.text.glossary import Glossary
from teachback.translation.text.memory import Memory
from teachback.translation.text.translator import Translation, load_translator

Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None

_note = logging.getLogger("teachback").warning  # of rows that were skipped


class Translator:
    """It needs no workspace, and imports neither torch, DVC nor MLflow.

    `beam_size` is by default the one that was scored. `threads` is by default every core.
    Without `split_sentences`, each line is taken for one sentence.
    `glossary` and `memory` are each a file or several, and add to any that the export has.
    `source` and `target` leave out the other directions. Threads may share one translator.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        device: Literal["auto", "cpu", "cuda"] = "auto",
        threads: int | None = None,
        beam_size: int | None = None,
        split_sentences: bool = True,
        glossary: Files = None,
        memory: Files = None,
        source: str | None = None,
        target: str | None = None,
    ) -> None:
        if device not in ("auto", "cpu", "cuda"):
            raise UserError(f"device is auto, cpu or cuda, not {device!r}")
        for name, count in (("threads", threads), ("beam_size", beam_size)):
            if count is not None:
                _require_count(name, count)
        package, runtime = Package.read(Path(folder)), Runtime(device=device, threads=threads)
        scored = package.decoding
        decoding = at_nearest_precision(scored.with_beam(beam_size), scored.precision, runtime)
        directions = matching_directions(package.systems, source, target)
        glossaries = load_glossaries(Path(folder), glossary, directions)
        shipped = {x: pairs for x in directions if (pairs := read_pairs(Path(folder, MEMORY), x))}
        self._memories = load_memories(memory, directions, {x: Memory(shipped[x]) for x in shipped})
        loaded = {
            name: load_translator(
                Path(folder, name), decoding, runtime, split_sentences, glossaries
            )
            for name in {package.systems[each] for each in directions}
        }
        self._systems = {each: loaded[package.systems[each]] for each in directions}

    def with_memory(self, memory: Files) -> Self:
        """One that also has this memory, such as a corrected review sheet, and the same models."""
        (other := copy(self))._memories = load_memories(memory, list(self._systems), self._memories)
        return other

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
        near_matches: bool = False,
    ) -> list[Translation]:
        """As `translate`, with each line's confidence, its flags and up to `n_best` hypotheses.

        `near_matches` also searches the memory for the source that is most like each line.
        """
        _require_count("n_best", n_best)
        direction = choose_direction(self._systems, source, target)
        lines = text.split("\n") if isinstance(text, str) else list(text)
        if wrong := [each for each in lines if not isinstance(each, str)]:
            raise TypeError(f"expected text to translate, not {wrong[0]!r}")
        system = self._systems[direction].with_memories(self._memories)
        return system.review(lines, direction, n_best, near_matches)


def load_glossaries(
    export: Path, files: Files, directions: Sequence[Direction]
) -> dict[Direction, Glossary]:
    """The export's own terms, and over them those of the files."""
    terms = {each: dict(read_pairs(export / GLOSSARY, each)) for each in directions}
    if paths := _paths(files):
        from teachback.corpus.readers.approved import read_glossaries  # it takes a while

        for direction, own in read_glossaries(paths, directions, _note).items():
            terms[direction].update(own)
    return {each: Glossary(own.items(), each) for each, own in terms.items() if own}


def load_memories(
    files: Files, directions: Sequence[Direction], earlier: dict[Direction, Memory]
) -> dict[Direction, Memory]:
    if not (paths := _paths(files)):
        return earlier
    from teachback.corpus.readers.approved import read_memories

    found = read_memories(paths, directions, _note)
    return earlier | {each: Memory(own, earlier.get(each)) for each, own in found.items()}


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files or ()))


def _require_count(name: str, count: object) -> None:
    if not (isinstance(count, int) and count >= 1):
        raise UserError(f"{name} is a whole number from 1 up, not {count!r}")
