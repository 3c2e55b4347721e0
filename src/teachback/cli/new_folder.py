"""A command's output folder, which appears whole and replaces nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teachback.files import creating


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    with creating(path.resolve()) as partial:
        partial.mkdir()
        yield partial
