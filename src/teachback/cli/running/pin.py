"""teachback pin"""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.config.sources import Location
from teachback.corpus.sources.hub_datasets import HUB, latest_dataset_commit
from teachback.corpus.sources.raw_copies import download_file
from teachback.errors import UserError, needing_extra
from teachback.files import file_digest
from teachback.pipeline import layout
from teachback.pipeline.workspace.pins import PINS, Pin, editing_pins, read_pins


def pin(
    source: str, /, *, digest: Annotated[str | None, Parameter("--to", metavar="HASH")] = None
) -> None:
    """Accept that a URL or a hub model has changed since it was first fetched.

    Args:
        source: a URL or a model, as sources.lock has it
        digest: a file's SHA-256, or a model's commit (default: fetch it to find out)
    """
    if source not in (known := read_pins()):
        listed = "".join(f"\n  {name}" for name in known) or " nothing yet"
        raise UserError(f"{source} is not in {PINS}, which has{listed}")
    is_file = Location(path=source).is_url and not source.startswith(HUB)
    digits = 64 if is_file else 40
    if digest and not re.fullmatch(f"[0-9a-fA-F]{{{digits}}}", digest):
        raise UserError(f"--to: give the whole hash, which has {digits} hexadecimal digits")
    new = (digest or (_sha256_today(source) if is_file else _commit_today(source))).lower()
    if new == (old := known[source].hash):
        print(f"{source} is still {old}.")
        return
    with editing_pins() as pins:
        pins[source] = Pin(hash=new, replaces=old)
    print(f"Pinned {source} to {new}. The next run fetches it; commit {PINS}.")


def _sha256_today(url: str) -> str:
    layout.LOCAL.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=layout.LOCAL) as folder:  # a corpus may not fit in /tmp
        return file_digest(download_file(url, Path(folder), Console()), "sha256")


def _commit_today(source: str) -> str:
    if source.startswith(HUB):
        return latest_dataset_commit(source)
    with needing_extra("pretrained"):
        from teachback.pretrained.hub import latest_commit

    hub, _, branch = source.partition("@")
    return latest_commit(hub, branch or None)
