"""JSON Lines, Parquet and Arrow: records whose keys, nested or not, are the columns."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from teachback.corpus.readers.columns import TableHead, score_filter
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import MALFORMED, Request, Segment, Segments
from teachback.errors import UserError

ARROW_FILE, ARROW_STREAM = b"ARROW1\0\0", b"\xff\xff\xff\xff"
_RECORDS_AT_ONCE = 1000
_MOST_KEYS = 2000
_ARRAY, _ONE_A_LINE = re.compile(r"\[\s*\{"), re.compile(r"\[\s*\n\s*\{.*\},?\s*\n")
# Numbers stay as they were written.
_decode = json.JSONDecoder(strict=False, parse_int=str, parse_float=str).decode


def read_jsonl(document: Document, request: Request) -> Segments:
    encoding = request.settings.encoding
    if _ARRAY.match(start := document.opening_text(encoding)) and not _ONE_A_LINE.match(start):
        where = f"{document.name}, record"
        return _read_records(enumerate(_array(document, encoding), 1), where, document, request)
    lines = enumerate(document.lines(encoding), 1)
    records = ((number, _parse(line)) for number, line in lines)
    return _read_records(records, f"{document.name}, line", document, request)


def read_parquet(document: Document, request: Request) -> Segments:
    def batches(path: Path) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile

        with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            yield from file.iter_batches(_RECORDS_AT_ONCE, use_threads=False)

    return _read_batches(batches, document, request)


def read_arrow(document: Document, request: Request) -> Segments:
    """The stream that Hugging Face's datasets saves, or the file format, also called Feather."""

    def batches(path: Path) -> Iterator[Any]:
        from pyarrow import ipc, memory_map

        with memory_map(str(path)) as file:
            if document.head().startswith(ARROW_FILE):
                opened = ipc.open_file(file)
                yield from map(opened.get_batch, range(opened.num_record_batches))
            else:
                yield from ipc.open_stream(file)

    return _read_batches(batches, document, request)


def _read_batches(
    batches: Callable[[Path], Iterator[Any]], document: Document, request: Request
) -> Segments:
    import pyarrow

    def records() -> Iterator[dict[str, str]]:
        unpacked = 0
        for batch in batches(document.seekable(request.scratch)):
            batch.validate(full=True)  # Arrow trusts a file's offsets
            unpacked += max(batch.nbytes, batch.num_rows)
            document.require_modest(document.path.stat().st_size, unpacked)
            for start in range(0, batch.num_rows, _RECORDS_AT_ONCE):
                part = batch.slice(start, _RECORDS_AT_ONCE).to_pylist(maps_as_pydicts="lossy")
                yield from (dict(_flattened(record)) for record in part)

    try:
        yield from _read_records(
            enumerate(records(), 1), f"{document.name}, row", document, request
        )
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise document.damaged(error) from None


def _read_records(
    records: Iterable[tuple[int, dict[str, str] | str]],
    where: str,
    document: Document,
    request: Request,
) -> Segments:
    """A string stands for a line that is no record."""
    records = iter(records)
    first = list(islice(records, _RECORDS_AT_ONCE))
    keys = list(dict.fromkeys(key for _, each in first if isinstance(each, dict) for key in each))
    if not keys:
        raise UserError(
            f"{document.name} has no records; JSON must be an array of objects, or have one a line"
        )
    if len(keys) > _MOST_KEYS:
        raise UserError(f"{document.name} has over {_MOST_KEYS:,} keys; give each record the same")
    rows = [[each.get(key, "") for key in keys] for _, each in first if isinstance(each, dict)]
    columns = TableHead([keys, *rows], document, request, has_keys=True).columns()
    find_fault = score_filter(request.settings.score, keys, len(keys), document.name)
    for number, record in chain(first, records):
        if isinstance(record, str):
            yield Segment((record,), where, number, MALFORMED)
        else:
            cells = [record.get(key, "") for key in keys]
            yield Segment(columns.pick(cells), where, number, find_fault(cells))


def _array(document: Document, encoding: str | None) -> list[dict[str, str] | str]:
    """Unlike JSON Lines, it is held in memory."""
    try:
        records = _decode("".join(document.text(encoding)).lstrip("\ufeff"))
        return [dict(_flattened(x)) if isinstance(x, dict) else str(x) for x in records]
    except (ValueError, RecursionError) as error:
        raise UserError(f"{document.name} is cut short or not valid JSON: {error}") from None


def _parse(line: str) -> dict[str, str] | str:
    text = line.strip("\ufeff \t\r,")
    if text in ("", "[", "]"):  # so an array with an object on each line is read too
        return {}
    try:
        record = _decode(text)
        return dict(_flattened(record)) if isinstance(record, dict) else line
    except (ValueError, RecursionError):
        return line


def _flattened(record: dict[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """{"translation": {"en": x}} has the key translation.en."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, str | int | float):
            yield f"{prefix}{key}", str(value)
        elif isinstance(value, bytes):
            yield f"{prefix}{key}", value.decode(errors="replace")
