"""Downloads a model's data files, at one commit. It never fetches code."""

from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten

from huggingface_hub import snapshot_download

from teachback.errors import UserError, exhaustion

SAFE_WEIGHTS, PICKLED_WEIGHTS = "model*.safetensors", "pytorch_model*.bin"
_DESCRIPTIONS = ["*.json", "*.model", "*.spm"]


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    hub: str | None = None
    commit: str | None = None

    def has(self, pattern: str) -> bool:
        return any(self.folder.glob(pattern))


def download(hub: str, revision: str | None, unpickle: bool) -> Snapshot:
    snapshot = _fetch(hub, revision, [*_DESCRIPTIONS, SAFE_WEIGHTS])
    if unpickle and not snapshot.has(SAFE_WEIGHTS):
        return _fetch(hub, revision, [*_DESCRIPTIONS, PICKLED_WEIGHTS])
    return snapshot


def latest_commit(hub: str, branch: str | None) -> str:
    return _fetch(hub, branch, ["config.json"]).folder.name


def _fetch(hub: str, revision: str | None, files: list[str]) -> Snapshot:
    try:
        found = snapshot_download(
            hub, revision=revision, allow_patterns=files, ignore_patterns="*/*"
        )
    except Exception as error:  # the hub's client has errors of many families
        reason = shorten(str(error), 200)
        raise exhaustion(reason) or UserError(
            f"cannot download {hub}: {reason}. Check `hub` and `revision`, set HF_TOKEN for a "
            "private model, or give a folder as `path`"
        ) from None
    return Snapshot(Path(found), hub, commit=Path(found).name)
