"""teachback pin"""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.cli.console import Console
from teachback.config.sources import Location
from teachback.corpus.sources.download import download
from teachback.errors import UserError, needing_extra
from teachback.files import file_digest
from teachback.pipeline import layout
from teachback.pipeline.workspace.pins import PINS, Pin, editing_pins, read_pins


def pin(source: str, digest: str | None) -> None:
    if source not in (known := read_pins()):
        listed = "".join(f"\n  {name}" for name in known) or " nothing yet"
        raise UserError(f"{source} is not in {PINS}, which has{listed}")
    is_url = Location(path=source).is_url
    digits = 64 if is_url else 40
    if digest and not re.fullmatch(f"[0-9a-fA-F]{{{digits}}}", digest):
        raise UserError(f"--to: give the whole hash, which has {digits} hexadecimal digits")
    new = (digest or (_sha256_today(source) if is_url else _commit_today(source))).lower()
    if new == (old := known[source].hash):
        print(f"{source} is still {old}.")
        return
    with editing_pins() as pins:
        pins[source] = Pin(hash=new, replaces=old)
    print(f"Pinned {source} to {new}. The next run fetches it; commit {PINS}.")


def _sha256_today(url: str) -> str:
    layout.LOCAL.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=layout.LOCAL) as folder:  # a corpus may not fit in /tmp
        return file_digest(download(url, Path(folder), Console()), "sha256")


def _commit_today(model: str) -> str:
    with needing_extra("pretrained"):
        from teachback.pretrained.hub import latest_commit

    hub, _, branch = model.partition("@")
    return latest_commit(hub, branch or None)
