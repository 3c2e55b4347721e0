"""Finds out what each of the user's source files holds today."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from teachback.config.data import File, Origin
from teachback.config.loading import PARAMS, parse_config
from teachback.corpus.fetching import file_digest
from teachback.errors import UserError
from teachback.events import Events
from teachback.pipeline import layout
from teachback.pipeline.graph import CHECK, Graph
from teachback.pipeline.recipe import build_graph


def find_origins(graph: Graph, events: Events) -> dict[Path, Origin]:
    hashes, last_run = _FileHashes(), _LastRun()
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
        elif md5 := last_run.md5(copy, file):
            events.note(f"{file.path} is absent; using the copy in dvc.lock (`dvc pull` gets it)")
        else:
            problems.append(f"{file.path} does not exist; put it there, or correct its path")
        origins[copy] = Origin(path=file.path, sha256=file.sha256, md5=md5)
    hashes.save()
    if problems:
        listed = "".join(f"\n  {problem}" for problem in dict.fromkeys(problems))
        raise UserError(f"{PARAMS} names sources that cannot be used:{listed}")
    return origins


_OVERWRITTEN = (layout.OUTPUTS, layout.REPORTS)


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


class _LastRun:
    """What dvc.lock says was ingested. It is slow to read, and only an absent file needs it."""

    def md5(self, copy: Path, file: File) -> str | None:
        if self._graph is None or self._graph.sources.get(copy) != file:
            return None
        stage = self._graph.producer(copy)
        ordered = self._locked(CHECK, "outs", stage.job_file)
        if ordered != self._locked(stage.name, "deps", stage.job_file):
            return None  # the path is the last check's, but the copy is of an earlier file
        return self._locked(stage.name, "outs", copy)

    @cached_property
    def _stages(self) -> dict[str, Any]:
        if not layout.DVC_LOCK.is_file():
            return {}
        return dict(YAML(typ="safe").load(layout.DVC_LOCK).get("stages", {}))

    @cached_property
    def _graph(self) -> Graph | None:
        params = self._stages.get(CHECK, {}).get("params", {}).get(str(PARAMS))
        return build_graph(parse_config(params, name=str(layout.DVC_LOCK))) if params else None

    def _locked(self, stage: str, section: str, path: Path) -> str | None:
        entries = self._stages.get(stage, {}).get(section, [])
        return next((each.get("md5") for each in entries if each["path"] == path.as_posix()), None)
