"""Files of a dataset on the Hugging Face hub: `hf://datasets/OWNER/NAME[@REVISION]/FILES`."""

import re
import shutil
from pathlib import Path
from textwrap import shorten
from urllib.parse import unquote

from teachback.config.secrets import without_secrets
from teachback.errors import UserError, exhaustion, needing_extra

HUB = "hf://"

# As the hub's own file system has it: the revisions of its Parquet conversions hold slashes.
_ADDRESS = re.compile(
    r"hf://datasets/(?P<name>[^/@]+/[^/@]+)"
    r"(@(?P<revision>refs/convert/\w+|refs/pr/\d+|[^/]+))?/(?P<files>.+)"
)


def fetch_dataset(address: str, commit: str | None, out: Path) -> str:
    """Fills the folder `out`, from that commit or else the address's revision. Returns which."""
    pattern = _parse(address)["files"]
    snapshot = _snapshot(address, commit)
    if not (files := [path for path in sorted(snapshot.glob(pattern)) if path.is_file()]):
        raise UserError(f"{address} matches no file; its page on the hub lists them under Files")
    for path in files:
        (copy := out / path.relative_to(snapshot)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    return snapshot.name


def latest_dataset_commit(address: str) -> str:
    return _snapshot(address, None).name


def _parse(address: str) -> re.Match[str]:
    if not (found := _ADDRESS.fullmatch(address)) or {"", ".."} & {*found["files"].split("/")}:
        raise UserError(
            f"write {address} with its files, like hf://datasets/OWNER/NAME/en-ha/train-*.parquet"
        )
    return found


def _snapshot(address: str, commit: str | None) -> Path:
    with needing_extra("pretrained"):
        from huggingface_hub import snapshot_download

    found = _parse(address)
    revision = commit or unquote(found["revision"] or "main")
    try:
        folder = snapshot_download(
            found["name"], repo_type="dataset", revision=revision, allow_patterns=found["files"]
        )
    except Exception as error:  # the hub's client has errors of many families
        reason = without_secrets(shorten(str(error), 200))
        raise exhaustion(reason) or UserError(
            f"cannot download {address}: {reason}. Check it, or set HF_TOKEN for a private dataset"
        ) from None
    return Path(folder)
