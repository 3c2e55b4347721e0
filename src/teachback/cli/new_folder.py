"""A command's output folder, which appears whole and replaces nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.errors import UserError


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} already exists; choose another folder, or remove it")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as staging:
        (partial := Path(staging, "folder")).mkdir()
        yield partial
        if not path.exists():
            partial.rename(path)
            return
        for each in partial.iterdir():  # it may be someone's working directory
            each.rename(path / each.name)
