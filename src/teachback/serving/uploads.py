"""A document that was sent to the service, and the files that are made of it."""

import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aiohttp import web

from teachback.config.languages import Direction
from teachback.errors import UserError
from teachback.formats.original import Original
from teachback.formats.pieces import Contents
from teachback.formats.suffixes import reader_of
from teachback.serving.passages import Tally
from teachback.serving.review_sheet import write_review_sheet

MOST_BYTES = 50 << 20  # of a request, and of each zip in it once unpacked
MOST_BYTES_OF_TEXT = 5 << 20  # of any other file, which has no pictures to take up the room
TOO_LARGE = (
    f"a document may hold up to {MOST_BYTES >> 20} MB unpacked, or {MOST_BYTES_OF_TEXT >> 20} MB "
    "if it is not an Office file; split it, or use `teachback translate`"
)
_LONGEST_STEM, _LONGEST_SUFFIX = 200, 12  # in bytes and in characters, of a file system's 255 bytes
_FLAG = re.compile(r"--(column|sheet|encoding)\b")  # which are fields of the form here


@contextmanager
def upload_folder() -> Iterator[Path]:
    """Errors name a file as its sender knows it."""
    with TemporaryDirectory() as folder:
        try:
            yield Path(folder)
        except UserError as error:
            message = re.sub(f"{re.escape(folder)}/[^/]+/", "", str(error))
            raise UserError(_FLAG.sub(r"“\1”", message)) from None


def save_upload(upload: web.FileField, folder: Path) -> Path:
    (folder / upload.name).mkdir()
    with upload.file, (path := folder / upload.name / _name(upload.filename)).open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    size, most = path.stat().st_size, MOST_BYTES_OF_TEXT
    # Its reader says what is wrong with a damaged zip.
    with suppress(zipfile.BadZipFile, ValueError, RuntimeError), zipfile.ZipFile(path) as archive:
        size, most = sum(each.file_size for each in archive.infolist()), MOST_BYTES
    if size > most:
        raise web.HTTPRequestEntityTooLarge(most, size, text=TOO_LARGE)
    return path


def save_sheet(upload: web.FileField, folder: Path) -> Path:
    """Only a workbook, because a memory in general may be an archive of any size."""
    path = save_upload(upload, folder)
    if path.suffix.lower() != ".xlsx" or not zipfile.is_zipfile(path):
        raise UserError(f"{path} is not a review sheet; save the sheet as an Excel workbook, .xlsx")
    return path


def contents_of(original: Original) -> Contents:
    return reader_of(original)(original)


def review_sheet(tally: Tally, direction: Direction, folder: Path) -> bytes:
    write_review_sheet(tally.lines, direction, out := folder / "review.xlsx")
    return out.read_bytes()


def summary(tally: Tally) -> dict[str, Any]:
    return {
        "translated": tally.translated,
        "alreadyTranslated": tally.already_translated,
        "left": [{"place": each.place, "reason": each.reason} for each in tally.left],
        "approved": sum(each.is_approved for _, each in tally.lines),
        "flags": Counter(flag for _, each in tally.lines for flag in each.flags),
    }


def _name(sent: str) -> str:
    """Without its folders, and with nothing that a file system would refuse."""
    name = re.split(r"[/\\]", sent.replace("%22", '"'))[-1]  # as browsers escape a quote
    path = Path(re.sub(r"[\x00-\x1f\ud800-\udfff]", "", name))
    stem = path.stem.encode()[:_LONGEST_STEM].decode(errors="ignore")
    return (stem if stem.strip(".") else "document") + path.suffix[:_LONGEST_SUFFIX]
