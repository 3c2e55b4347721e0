"""Brings raw files in, from paths or a URL, and checks that they are the ones expected."""

import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from teachback.config.sources import ON_REMOTE, Limits, Location, Origin
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.unreadable import refuse_non_corpus
from teachback.corpus.sources.hub_datasets import HUB, fetch_dataset
from teachback.corpus.sources.mtdata import MTDATA, fetch_mtdata
from teachback.corpus.sources.on_remote import fetch_from_remote
from teachback.errors import UserError
from teachback.events import Events
from teachback.files import file_digest


def download_source(origin: Origin, out: Path, downloads: Path, events: Events) -> str | None:
    """Fills the folder `out`. Returns what pins it, unless params.yaml's checksum does."""
    location = origin.location
    out.mkdir()
    if location.path.startswith(HUB):
        commit = fetch_dataset(location.path, origin.pin, out)
        for copy in filter(Path.is_file, out.rglob("*")):
            _verify(copy, location)
        return None if location.checksums else commit

    # An attempt under the earlier pin may have left it, in that attempt's own folder.
    accepted = next(downloads.parent.glob(f"*/{origin.pin}/*"), None) if origin.pin else None
    whole = accepted or download_file(location.path, downloads, events)
    shutil.move(whole, copy := out / whole.name)
    _verify(copy, location)
    refuse_non_corpus(Document(copy, location.path, Limits()))  # or DVC would keep an error page
    return None if location.checksums else _pinned_digest(origin, copy, downloads)


def download_file(address: str, folder: Path, events: Events) -> Path:
    if address.startswith(MTDATA):
        return fetch_mtdata(address, folder)
    if address.startswith(ON_REMOTE):
        return fetch_from_remote(address, folder / _file_name(address))
    from teachback.corpus.sources.download import download

    return download(address, folder, events).replace(folder / _file_name(address))


def copy_source(origin: Origin, out: Path) -> None:
    location = origin.location
    if not origin.files:
        raise UserError(f"{location.path} is missing; put it back, or get its copy with `dvc pull`")
    for name, file in origin.files.items():
        (copy := out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file.path, copy)  # never a link: DVC would make the original read-only
        if file_digest(copy, "md5") != file.md5:
            raise UserError(f"{file.path} changed after this run began; start the run again")
        _verify(copy, location)


def _pinned_digest(origin: Origin, copy: Path, downloads: Path) -> str:
    """Its SHA-256, which must be the pin if there is one."""
    if origin.pin in (None, sha256 := file_digest(copy, "sha256")):
        return sha256
    # Kept for when it is accepted: an online spreadsheet gives other bytes on every download.
    (downloads / sha256).mkdir(exist_ok=True)
    shutil.move(copy, downloads / sha256 / copy.name)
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
