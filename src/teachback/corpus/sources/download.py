"""Downloads a file, going on from where an earlier attempt or an earlier run stopped."""

import hashlib
import time
from http import HTTPStatus
from pathlib import Path

import requests
import urllib3

from teachback.errors import UserError
from teachback.events import Events

_TIMEOUT_SECONDS = 60
_BLOCK_BYTES = 1 << 16
# The waits between attempts. An attempt that gets further than any before starts them again.
PAUSES_SECONDS = (1.0, 2.0, 5.0, 15.0)
_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def download(url: str, folder: Path, events: Events) -> Path:
    """Returns the whole file, in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / hashlib.sha256(url.encode()).hexdigest()
    partial.touch()
    pauses, furthest = list(PAUSES_SECONDS), 0
    while True:
        try:
            _attempt(url, partial, events)
            return partial
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            if (size := partial.stat().st_size) > furthest:
                pauses, furthest = list(PAUSES_SECONDS), size
            if not pauses or not _may_pass(error):
                raise UserError(
                    f"{url} could not be downloaded ({_cause(error)}); check the address and "
                    "run again, or give a local path instead"
                ) from None
            events.note(f"{_cause(error)}; trying again in {pauses[0]:g} s")
            time.sleep(pauses.pop(0))


def _attempt(url: str, partial: Path, events: Events) -> None:
    # Without the server's word that the file is the same, its end may not fit our beginning.
    version = partial.with_suffix(".version")
    known = version.read_text(encoding="utf-8") if version.exists() else ""
    have = partial.stat().st_size if known else 0
    headers = {"Accept-Encoding": "identity"}
    if have:
        headers |= {"Range": f"bytes={have}-", "If-Range": known}

    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        continues = response.headers.get("Content-Range", "").startswith(f"bytes {have}-")
        if have and response.status_code in (206, 416) and not continues:
            version.unlink()
            return _attempt(url, partial, events)
        response.raise_for_status()
        with partial.open("ab" if have and continues else "wb") as file:
            if not continues:
                version.write_text(_version_of(response), encoding="utf-8")
            remaining = response.headers.get("Content-Length", "")
            with events.progress(int(remaining) if remaining.isdigit() else 0, "bytes") as advance:
                # Raw: some servers call a .gz file an encoding, and it must stay as published.
                while block := response.raw.read1(_BLOCK_BYTES):
                    advance(file.write(block))
    return None


def _version_of(response: requests.Response) -> str:
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


def _may_pass(error: Exception) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code >= 500 or error.response.status_code in _WORTH_RETRYING
    return not isinstance(error, ValueError | requests.exceptions.SSLError)  # a bad address


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"{error.response.status_code} {error.response.reason}"
    if isinstance(error, urllib3.exceptions.HTTPError):
        return "the connection broke off"
    return "no connection" if type(error) is requests.ConnectionError else str(error)
