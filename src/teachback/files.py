"""Hashing files, and writing them so that they are whole or absent whenever a process dies."""

import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from teachback.errors import UserError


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


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A command's output folder, which appears whole and replaces nothing."""
    with creating(path.resolve()) as partial:
        partial.mkdir()
        yield partial


@contextmanager
def creating(path: Path) -> Iterator[Path]:
    """As `replacing`, for a user's output: it replaces nothing, and one job at a time makes it.

    An empty folder is filled, not replaced: it may be someone's working directory.
    """
    with _claim(path) as staging:
        if os.path.lexists(path) and not _is_empty_folder(path):
            raise UserError(f"{path} already exists; choose another name, or remove it")
        yield (made := staging / path.name)
        if made.is_file():
            made.chmod(staging.stat().st_mode & 0o666)
        _flush(made)
        try:
            if made.is_dir() and _is_empty_folder(path):
                for each in made.iterdir():
                    _move_to_new(each, path / each.name)
            else:
                _move_to_new(made, path)
        except OSError:
            if not os.path.lexists(path):
                raise
            raise UserError(
                f"{path} appeared meanwhile, and is not overwritten; choose another name"
            ) from None
        _flush(path.parent)


def write_if_changed(path: Path, text: str) -> None:
    if not (path.is_file() and path.read_bytes() == text.encode()):
        with replacing(path) as partial:
            partial.write_bytes(text.encode())


def read_memo(path: Path) -> dict[str, Any]:
    """What is stored only to save time, and so may be absent or damaged."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return {}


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


@contextmanager
def _claim(path: Path) -> Iterator[Path]:
    """An empty folder beside `path`. A lock dies with its process, so a killed job blocks none."""
    staging, lock = (path.with_name(f".{path.name}.{kind}") for kind in ("partial", "lock"))
    path.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = os.path.samestat(os.fstat(file.fileno()), lock.stat())
        except (BlockingIOError, FileNotFoundError):  # the latter, if that job has just ended
            is_ours = False
        if not is_ours:
            raise UserError(f"another job is writing {path}; choose another name")
        try:
            remove(staging)
            staging.mkdir()
            yield staging
        finally:
            remove(staging, lock)


def _move_to_new(made: Path, path: Path) -> None:
    """A rename would replace a file without a word, and a link fails instead."""
    if made.is_dir():
        made.rename(path)
        return
    try:
        path.hardlink_to(made)
    except OSError:  # the path is taken, or this file system has no links
        path.touch(exist_ok=False)
        made.replace(path)


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
