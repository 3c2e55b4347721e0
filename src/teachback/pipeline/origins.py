"""Finds out what each of the user's source files holds today."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from teachback.config.data import Origin
from teachback.config.loading import PARAMS
from teachback.corpus.fetching import file_digest
from teachback.errors import UserError
from teachback.events import Events
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import short_hash
from teachback.pipeline.graph import Graph, Stage

_OVERWRITTEN = (layout.OUTPUTS, layout.REPORTS)


def find_origins(graph: Graph, events: Events) -> dict[Path, Origin]:
    hashes, lock = _FileHashes(), _Lock(graph)
    origins, problems = {}, []
    for copy, file in graph.sources.items():
        path, md5 = Path(file.path).expanduser(), None
        if file.is_url:
            pass
        elif any(path.resolve().is_relative_to(ours.resolve()) for ours in _OVERWRITTEN):
            problems.append(f"{file.path} is in a folder that runs overwrite; move it elsewhere")
        elif path.is_file():
            md5 = hashes.md5(path)
        elif path.exists():
            problems.append(f"{file.path} is not a file; name the file itself")
        elif md5 := lock.md5(copy):
            events.note(f"{file.path} is absent; using the copy in dvc.lock (`dvc pull` gets it)")
        else:
            problems.append(f"{file.path} does not exist; put it there, or correct its path")
        origins[copy] = Origin(path=file.path, sha256=file.sha256, md5=md5)
    hashes.save()
    if problems:
        listed = "".join(f"\n  {problem}" for problem in dict.fromkeys(problems))
        raise UserError(f"{PARAMS} names sources that cannot be used:{listed}")
    return origins


def location_suffix(graph: Graph, stage: Stage) -> str:
    """Ends an ingest's fingerprint, so that dvc.lock knows its paths without naming them."""
    files = [graph.sources[path].model_dump() for path in stage.outputs if path in graph.sources]
    return f"-{short_hash(files)}" if files else ""


class _FileHashes:
    """Remembers hashes by file status, so that gigabytes are not read again on every run."""

    def __init__(self) -> None:
        self._used: dict[str, str] = {}
        try:
            self._known: dict[str, str] = json.loads(layout.HASHES.read_bytes())
        except (OSError, ValueError):
            self._known = {}

    def md5(self, path: Path) -> str:
        status = path.stat()
        key = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {path}"
        self._used[key] = self._known.get(key) or file_digest(path, "md5")
        return self._used[key]

    def save(self) -> None:
        layout.write_if_changed(layout.HASHES, json.dumps(self._used))


class _Lock:
    """What dvc.lock says was ingested. It is slow to read, and only an absent file needs it."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def md5(self, copy: Path) -> str | None:
        """None unless the locked copy came from the path that params.yaml gives now."""
        stage = self._graph.producer(copy)
        locked = self._stages.get(stage.name, {})
        fingerprint = locked.get("params", {}).get(str(layout.FINGERPRINTS), {}).get(stage.name)
        if not str(fingerprint).endswith(location_suffix(self._graph, stage)):
            return None
        return next((out["md5"] for out in locked["outs"] if Path(out["path"]) == copy), None)

    @cached_property
    def _stages(self) -> dict[str, Any]:
        if not layout.DVC_LOCK.is_file():
            return {}
        return dict(YAML(typ="safe").load(layout.DVC_LOCK).get("stages", {}))
