"""When each stage ran. A record cannot say, because the same job must give the same record."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from teachback.config.base import Settings
from teachback.files import file_digest, write_if_changed
from teachback.pipeline import layout


class Times(Settings):
    start: datetime
    end: datetime


@contextmanager
def timed(stage: str) -> Iterator[None]:
    start = datetime.now(UTC)
    yield
    file = layout.TIMES / f"{file_digest(layout.record_file(stage), 'md5')}.json"
    write_if_changed(file, Times(start=start, end=datetime.now(UTC)).model_dump_json())


def times_of(record_md5: str) -> Times | None:
    """If this machine made that record."""
    file = layout.TIMES / f"{record_md5}.json"
    return Times.model_validate_json(file.read_bytes()) if file.exists() else None
