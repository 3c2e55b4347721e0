"""Downloads a model's data files, at one commit. It never fetches code."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import Any

from huggingface_hub import metadata_load, snapshot_download

from teachback.errors import UserError, exhaustion

SAFE_WEIGHTS, PICKLED_WEIGHTS = "model*.safetensors", "pytorch_model*.bin"
_CARD = "README.md"
_DESCRIPTIONS = ["*.json", "*.model", "*.spm", _CARD]


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    hub: str | None = None
    commit: str | None = None

    def has(self, pattern: str) -> bool:
        return any(self.folder.glob(pattern))

    @property
    def settings(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "config.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            raise UserError(f"{self.hub or self.folder} has no valid config.json") from None

    @property
    def licence(self) -> str | None:
        """As its model card names it, such as cc-by-nc-4.0."""
        try:
            named = metadata_load(self.folder / _CARD) or {}
        except Exception:  # it has no card, or one that is not valid
            return None
        return str(named["license"]) if named.get("license") else None


def download(hub: str, revision: str | None, unpickle: bool) -> Snapshot:
    snapshot = _fetch(hub, revision, [*_DESCRIPTIONS, SAFE_WEIGHTS])
    if unpickle and not snapshot.has(SAFE_WEIGHTS):
        return _fetch(hub, revision, [*_DESCRIPTIONS, PICKLED_WEIGHTS])
    return snapshot


def download_encoder(hub: str, revision: str | None) -> Snapshot:
    files = ["*.json", "*.txt", "*.model", "*model*.safetensors"]
    return _fetch(hub, revision, files, leave_out=["onnx/*", "openvino/*"])


def download_comet(hub: str, revision: str | None) -> Snapshot:
    return _fetch(hub, revision, ["hparams.yaml", "checkpoints/model.ckpt"], leave_out=[])


def latest_commit(hub: str, branch: str | None) -> str:
    return download_settings(hub, branch).folder.name


def download_settings(hub: str, revision: str | None) -> Snapshot:
    return _fetch(hub, revision, ["config.json"])


def _fetch(
    hub: str, revision: str | None, files: list[str], leave_out: Sequence[str] = ("*/*",)
) -> Snapshot:
    try:
        found = snapshot_download(
            hub, revision=revision, allow_patterns=files, ignore_patterns=list(leave_out)
        )
    except Exception as error:  # the hub's client has errors of many families
        reason = shorten(str(error), 200)
        raise exhaustion(reason) or UserError(
            f"cannot download {hub}: {reason}. Check its name and `revision`, set HF_TOKEN for a "
            "private model, or give a folder"
        ) from None
    return Snapshot(Path(found), hub, commit=Path(found).name)
