"""Hashing files, and replacing them so that they are whole or absent whenever a process dies."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to make a file or a folder at. It takes the place of `path` when it is whole.

    The old file is never written into: it may be a hard link into DVC's cache.
    """
    # A folder, because a library may write through a temporary file of its own, beside this one.
    staging = path.with_name(f".{path.name}.partial")
    remove(staging)
    staging.mkdir(parents=True)
    try:
        yield (made := staging / path.name)
        if made.is_dir():
            remove(path)
        else:
            made.chmod(staging.stat().st_mode & 0o666)  # as the umask has it
        _flush(made)
        made.replace(path)
        _flush(path.parent)
    finally:
        remove(staging)


def write_if_changed(path: Path, text: str) -> None:
    if not (path.is_file() and path.read_bytes() == text.encode()):
        with replacing(path) as partial:
            partial.write_bytes(text.encode())


def replace_links_by_copies(*folders: Path) -> None:
    """An edit through a link would change the file behind it too."""
    for path in (each for folder in folders for each in sorted(folder.rglob("*"))):
        if path.is_file() and (path.is_symlink() or path.stat().st_nlink > 1):
            with replacing(path) as partial:
                shutil.copyfile(path, partial)


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def file_digest(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return digest.hexdigest()


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
