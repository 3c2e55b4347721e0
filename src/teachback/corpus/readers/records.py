"""JSON Lines and Parquet: records whose keys, nested or not, are the columns."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from teachback.corpus.readers.columns import columns_of_keys
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import MALFORMED, Request, Segment, Segments
from teachback.errors import UserError

_RECORDS_AT_ONCE = 1000


def read_jsonl(document: Document, request: Request) -> Segments:
    lines = enumerate(document.lines(request.settings.encoding), 1)
    records = ((number, _parse(line)) for number, line in lines)
    return _read_records(records, f"{document.name}, line", document, request)


def read_parquet(document: Document, request: Request) -> Segments:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    def records() -> Iterator[dict[str, str]]:
        path = document.seekable(request.scratch)
        with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            unpacked = 0
            for batch in file.iter_batches(_RECORDS_AT_ONCE, use_threads=False):
                unpacked += batch.nbytes
                document.require_modest(document.path.stat().st_size, unpacked)
                for record in batch.to_pylist(maps_as_pydicts="lossy"):
                    yield dict(_flattened(record))

    try:
        yield from _read_records(
            enumerate(records(), 1), f"{document.name}, row", document, request
        )
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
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
        raise UserError(f"{document.name} has no records; JSON must have one object on each line")
    columns = columns_of_keys(keys, document, request)
    for number, record in chain(first, records):
        if isinstance(record, str):
            yield Segment((record,), where, number, MALFORMED)
        else:
            yield Segment(columns.pick([record.get(key, "") for key in keys]), where, number)


def _parse(line: str) -> dict[str, str] | str:
    text = line.strip("\ufeff \t\r,")
    if text in ("", "[", "]"):  # so an array with an object on each line is read too
        return {}
    try:
        # Numbers stay as they were written.
        record = json.loads(text, strict=False, parse_int=str, parse_float=str)
        return dict(_flattened(record)) if isinstance(record, dict) else line
    except (ValueError, RecursionError):
        return line


def _flattened(record: dict[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """{"translation": {"en": x}} has the key translation.en."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, str | int):
            yield f"{prefix}{key}", str(value)
        elif isinstance(value, bytes):
            yield f"{prefix}{key}", value.decode(errors="replace")
