"""How stages hand text to each other: a folder of line-aligned columns, `<column>.txt`.

A column is a language, or a role such as `input`. Files are UTF-8 and only LF ends a line.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

Row = tuple[str, ...]

# The columns of decoded text.
INPUT, OUTPUT, REFERENCE = "input", "output", "reference"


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
