"""How stages hand text to each other: a folder of line-aligned columns, `<column>.txt`.

A column is a language, or a role such as `input`. Files are UTF-8 and only LF ends a line.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

Row = tuple[str, ...]

# The columns of decoded text.
INPUT, OUTPUT, REFERENCE = "input", "output", "reference"

_PORTIONS = "portions.json"


def column_file(folder: Path, column: str) -> Path:
    return folder / f"{column}.txt"


def read_lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8", newline="\n") as file:
        for line in file:
            yield line.removesuffix("\n")


def write_lines(path: Path, lines: Iterable[str]) -> int:
    return _write([path], ((line,) for line in lines))


def read_column(folder: Path, column: str) -> Iterator[str]:
    return read_lines(column_file(folder, column))


def read_rows(folder: Path, columns: Sequence[str]) -> Iterator[Row]:
    return zip(*(read_column(folder, column) for column in columns), strict=True)


def write_rows(folder: Path, columns: Sequence[str], rows: Iterable[Row]) -> int:
    return _write([column_file(folder, column) for column in columns], rows)


def count_rows(folder: Path, column: str) -> int:
    with column_file(folder, column).open("rb") as file:
        return sum(1 for _ in file)


class Portion(BaseModel, frozen=True):
    """The runs of a prepared bitext's lines that have a weight or a tag of their own."""

    lines: int | None = None  # None for the whole corpus
    weight: float = 1.0
    tag: str | None = None


def write_portions(folder: Path, by_source: Iterable[Portion]) -> None:
    """A corpus in which every line counts alike gets no file."""
    filled = (each for each in by_source if each.lines)
    portions = [
        Portion(lines=sum(each.lines or 0 for each in alike), weight=weight, tag=tag)
        for (weight, tag), alike in groupby(filled, lambda each: (each.weight, each.tag))
    ]
    if any(each.weight != 1 or each.tag for each in portions):
        (folder / _PORTIONS).write_bytes(TypeAdapter(list[Portion]).dump_json(portions))


def read_portions(folder: Path) -> list[Portion]:
    """In the order of the lines."""
    if not (file := folder / _PORTIONS).exists():
        return [Portion()]
    return TypeAdapter(list[Portion]).validate_json(file.read_bytes())


def _write(paths: Sequence[Path], rows: Iterable[Row]) -> int:
    written = 0
    with ExitStack() as stack:
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        files = [stack.enter_context(p.open("w", encoding="utf-8", newline="\n")) for p in paths]
        for row in rows:
            for file, text in zip(files, row, strict=True):
                if "\n" in text:
                    raise ValueError(f"a line break would misalign {file.name}: {text!r}")
                file.write(text + "\n")
            written += 1
    return written
