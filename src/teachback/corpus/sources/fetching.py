"""Brings raw files in, from paths or a URL, and checks that they are the ones expected."""

import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from teachback.config.origin import Origin
from teachback.config.sources import Location
from teachback.errors import UserError
from teachback.events import Events
from teachback.files import file_digest


def fetch(origin: Origin, out: Path, downloads: Path, events: Events) -> list[Path]:
    """Fills the folder `out`. Returns the copies."""
    location = origin.location
    if location.is_url:
        from teachback.corpus.sources.download import download

        out.mkdir()
        copy = out / _file_name(location.path)
        # An attempt under the earlier pin may have left it, in that attempt's own folder.
        accepted = next(downloads.parent.glob(f"*/{origin.pin}"), None) if origin.pin else None
        shutil.move(accepted or download(location.path, downloads, events), copy)
        _verify(copy, location)
        return [copy]

    if not origin.files:
        raise UserError(f"{location.path} is missing; put it back, or get its copy with `dvc pull`")
    copies = []
    for name, file in origin.files.items():
        (copy := out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file.path, copy)  # never a link: DVC would make the original read-only
        if file_digest(copy, "md5") != file.md5:
            raise UserError(f"{file.path} changed after this run began; start the run again")
        _verify(copy, location)
        copies.append(copy)
    return copies


def pinned_digest(origin: Origin, copy: Path, downloads: Path) -> str:
    """Its SHA-256, which must be the pin if there is one."""
    if origin.pin in (None, sha256 := file_digest(copy, "sha256")):
        return sha256
    # Kept for when it is accepted: an online spreadsheet gives other bytes on every download.
    shutil.move(copy, downloads / sha256)
    accept = shlex.join(["teachback", "pin", origin.location.path, "--to", sha256])
    raise UserError(
        f"{origin.location.path} has changed since it was first fetched. `dvc pull` gets the "
        f"earlier file, if it was pushed. To accept the new one: {accept}"
    )


def _file_name(url: str) -> str:
    name = re.sub(r"[^\w.-]", "_", unquote(urlsplit(url).path.rpartition("/")[2]))
    return name[-200:].lstrip(".") or "download"


def _verify(copy: Path, location: Location) -> None:
    for algorithm, expected in location.checksums.items():
        if (found := file_digest(copy, algorithm)) != expected:
            raise UserError(
                f"{location.path} has {algorithm} {found}, not {expected}; "
                "check the file, or correct the checksum in params.yaml"
            )
