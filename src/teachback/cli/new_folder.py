"""A command's output folder, which appears whole and replaces nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teachback.errors import UserError
from teachback.files import replacing


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} already exists; choose another folder, or remove it")
    path = path.resolve()
    # An empty folder is filled, not replaced: it may be someone's working directory.
    whole = path.with_name(f".{path.name}.new") if path.exists() else path
    with replacing(whole) as partial:
        partial.mkdir()
        yield partial
    if whole != path:
        for each in whole.iterdir():
            each.rename(path / each.name)
        whole.rmdir()
