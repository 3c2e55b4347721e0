"""The members of zip and tar archives. Only regular files count, and none keeps its path."""

import errno
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import IO

from teachback.corpus.readers.charsets import BLOCK_BYTES
from teachback.corpus.readers.documents import DAMAGE, Document, spool
from teachback.errors import UserError

ZIP_DAMAGE = (zipfile.BadZipFile, NotImplementedError, ValueError, *DAMAGE)
_NOT_TEXT = ("readme*", "licen[sc]e*", "copying*", "citation*")
_NAMES_SHOWN = 12

# A member's name, its size, and how to open it before the next is asked for.
_Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar"


def member_names(archive: Document, scratch: Path) -> list[str]:
    return [name for name, _, _ in _members(archive, scratch)]


def corpus_members(names: list[str]) -> list[str]:
    def is_paperwork(name: str) -> bool:
        return any(fnmatchcase(name.rpartition("/")[2].lower(), each) for each in _NOT_TEXT)

    return [name for name in names if not is_paperwork(name)]


def unpack(archive: Document, pattern: str, scratch: Path) -> list[Document]:
    """The members with this name, or that match it as a glob."""
    found, names, total = {}, [], 0
    for name, size, open_member in _members(archive, scratch):
        names.append(name)
        if name == pattern or fnmatchcase(name, pattern):
            total += size
            archive.require_modest(archive.path.stat().st_size, total)
            found[name] = _unpack_one(archive, name, open_member, scratch)
    if not found:
        raise UserError(f"{archive.name} has no member {pattern}; it has {listing(names)}")
    return [found[name] for name in sorted(found)]


def listing(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more if names else "no files"


def _unpack_one(
    archive: Document, name: str, open_member: Callable[[], IO[bytes] | None], scratch: Path
) -> Document:
    try:
        stream = open_member()
        assert stream
        return Document(spool(stream, scratch), f"{archive.name}/{name}", archive.limits)
    except RuntimeError as error:  # a password, or an unknown kind of compression
        raise UserError(f"{archive.name} cannot be unpacked ({error}); unpack it first") from None
    except (tarfile.TarError, *ZIP_DAMAGE) as error:
        if getattr(error, "errno", None) in (
            errno.ENOSPC,
            errno.EDQUOT,
        ):  # our disk, not their file
            raise
        raise archive.damaged(error) from None


def _members(archive: Document, scratch: Path) -> Iterator[_Member]:
    members = _in_zip(archive, scratch) if is_zip(archive.head()) else _in_tar(archive)
    try:
        for name, size, open_member in members:
            if not name.rpartition("/")[2].startswith("."):  # such as macOS's ._name
                yield name.removeprefix("./"), size, open_member
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError, tarfile.TarError) as error:
        raise archive.damaged(error) from None


def _in_zip(archive: Document, scratch: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive.seekable(scratch)) as opened:
        for member in opened.infolist():
            if not member.is_dir():  # zipfile never reads more than the size declared
                yield member.filename, member.file_size, partial(opened.open, member)


def _in_tar(archive: Document) -> Iterator[_Member]:
    with archive.open() as file, tarfile.open(fileobj=file, mode="r|") as opened:
        for member in opened:
            if member.isfile():
                yield member.name, member.size, partial(opened.extractfile, member)
        while file.read(BLOCK_BYTES):  # gzip's checksum comes last
            pass
