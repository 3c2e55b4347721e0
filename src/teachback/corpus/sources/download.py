"""Downloads a file, going on from where an earlier attempt or an earlier run stopped.

No message quotes an error of the HTTP library, because those repeat the URL with its secrets.
"""

import hashlib
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import requests
import urllib3
from pydantic import BaseModel

from teachback.config.secrets import with_variables
from teachback.errors import UserError
from teachback.events import Events
from teachback.files import write_if_changed

_TIMEOUT_SECONDS = 60
_BLOCK_BYTES = 1 << 16
# The waits between attempts. An attempt that gets further than any before starts them again.
PAUSES_SECONDS = (1.0, 2.0, 5.0, 15.0)
_LONGEST_WAIT_SECONDS = 900  # that a server may ask for
_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_NOT_ALLOWED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_CONTENT_RANGE = re.compile(r"bytes (?P<start>\d+)-\d+/(?P<size>\d+)")


class _Version(BaseModel):
    """What the server says of the whole file. Two parts fit together only if it is the same."""

    validator: str  # a strong ETag, or else the time of the last change
    size: int | None


@dataclass
class _Failure(Exception):
    cause: str
    may_pass: bool = True
    wait_seconds: float = 0
    remedy: str = "check the address and run again, or give a local path instead"


def download(url: str, folder: Path, events: Events) -> Path:
    """Returns the whole file, in `folder`. Each ${NAME} in `url` comes from the environment."""
    address = with_variables(url)
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / hashlib.sha256(url.encode()).hexdigest()
    partial.touch()
    pauses, furthest = list(PAUSES_SECONDS), 0
    while True:
        try:
            while not _fetch_more(address, partial, events):
                pass
            return partial
        except _Failure as failure:
            if (size := partial.stat().st_size) > furthest:
                pauses, furthest = list(PAUSES_SECONDS), size
            if not (pauses and failure.may_pass):
                message = f"{url} could not be downloaded ({failure.cause}); {failure.remedy}"
                raise UserError(message) from None
            seconds = max(pauses.pop(0), failure.wait_seconds)
            events.note(f"{failure.cause}; trying again in {seconds:,.0f} s")
            time.sleep(seconds)


def _fetch_more(address: str, partial: Path, events: Events) -> bool:
    """Makes one request. Returns whether the file is then whole."""
    note = partial.with_suffix(".json")
    known = _Version.model_validate_json(note.read_bytes()) if note.exists() else None
    have, headers = 0, {"Accept-Encoding": "identity"}
    if known and known.validator and 0 < partial.stat().st_size < (known.size or 0):
        have = partial.stat().st_size
        headers |= {"Range": f"bytes={have}-", "If-Range": known.validator}
    try:
        with requests.get(address, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as reply:
            start, version = _describe(reply)
            is_whole_file = reply.status_code == HTTPStatus.OK
            if not is_whole_file and (start != have or (have and version != known)):
                # Not every server honours If-Range, so this part may be of another file.
                note.unlink(missing_ok=True)
                raise _Failure("the server sent a part that does not fit")
            with partial.open("ab" if start else "wb") as file:
                write_if_changed(note, version.model_dump_json())
                remaining = version.size - file.tell() if version.size else 0
                with events.progress(remaining, "bytes") as advance:
                    # Raw: some servers call a .gz file an encoding, and it must stay as published.
                    while block := reply.raw.read1(_BLOCK_BYTES):
                        advance(file.write(block))
    except requests.exceptions.SSLError:
        raise _Failure("no secure connection; is its certificate valid?", may_pass=False) from None
    except (ValueError, requests.TooManyRedirects):
        raise _Failure("the address is not valid", may_pass=False) from None
    except requests.RequestException:
        raise _Failure("no connection") from None
    except urllib3.exceptions.HTTPError:
        raise _Failure("the connection broke off") from None

    size = partial.stat().st_size
    if version.size in (None, size):
        return True
    if is_whole_file or not version.validator or not have < size < (version.size or 0):
        raise _Failure(f"the server sent {size:,} of {version.size:,} bytes")
    return False


def _describe(reply: requests.Response) -> tuple[int | None, _Version]:
    """Where in the file its body starts, if it says, and which file that is."""
    tag = reply.headers.get("ETag", "")
    validator = tag if tag.startswith('"') else reply.headers.get("Last-Modified", "")
    if reply.status_code == HTTPStatus.OK:
        length = reply.headers.get("Content-Length", "")
        return 0, _Version(validator=validator, size=int(length) if length.isdecimal() else None)
    if reply.status_code not in (206, 416):
        raise _refusal(reply)
    if part := _CONTENT_RANGE.fullmatch(reply.headers.get("Content-Range", "")):
        return int(part["start"]), _Version(validator=validator, size=int(part["size"]))
    return None, _Version(validator=validator, size=None)


def _refusal(reply: requests.Response) -> _Failure:
    status, seconds = reply.status_code, 0.0
    cause = f"{status} {reply.reason}"
    if status in _NOT_ALLOWED:
        remedy = "check its password or token, in the environment or in ~/.netrc"
        return _Failure(cause, may_pass=False, remedy=remedy)
    with suppress(urllib3.exceptions.InvalidHeader):
        seconds = urllib3.Retry().get_retry_after(reply.raw) or 0
    if seconds > _LONGEST_WAIT_SECONDS:
        remedy = f"the server asks for a wait of {seconds / 60:,.0f} minutes, so run again later"
        return _Failure(cause, may_pass=False, remedy=remedy)
    return _Failure(cause, status >= 500 or status in _WORTH_RETRYING, seconds)
