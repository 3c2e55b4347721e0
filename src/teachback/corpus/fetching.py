"""Brings a raw file in, from a path or a URL, and checks that it is the one expected."""

import hashlib
import shutil
from pathlib import Path

from teachback.config.data import Origin
from teachback.errors import UserError

_TIMEOUT_SECONDS = 60


def file_digest(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return digest.hexdigest()


def fetch(origin: Origin, out: Path) -> None:
    if origin.is_url:
        _download(origin.path, out)
    elif (path := Path(origin.path).expanduser()).is_file():
        shutil.copyfile(path, out)
    else:
        raise UserError(f"{origin.path} is missing; put it back, or get its copy with `dvc pull`")
    if origin.md5 and file_digest(out, "md5") != origin.md5:
        raise UserError(f"{origin.path} changed after this run began; start the run again")
    if origin.sha256 and (found := file_digest(out, "sha256")) != origin.sha256:
        raise UserError(
            f"{origin.path} has sha256 {found}, not {origin.sha256}; "
            "check the file, or correct the checksum in params.yaml"
        )


def _download(url: str, out: Path) -> None:
    import requests

    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            with out.open("wb") as file:
                file.writelines(response.iter_content(1 << 20))
    except requests.RequestException as error:
        raise UserError(
            f"{url} could not be downloaded ({error}); try again, or give a local path instead"
        ) from None
