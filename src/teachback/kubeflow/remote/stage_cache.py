"""Finds the results that a remote has for a graph's stages. It downloads no corpus or model."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from teachback.kubeflow.remote.store import Remote
from teachback.pipeline import layout
from teachback.pipeline.dvc import run_cache
from teachback.pipeline.dvc.lock import Entry, Lock
from teachback.pipeline.graph import Graph, Stage
from teachback.pipeline.workspace.kept import PlannedJobs
from teachback.stages.record import Record


class StageCache:
    """For the jobs that are written down in this workspace."""

    def __init__(self, remote: Remote, graph: Graph, carried: Mapping[str, Entry]) -> None:
        self.remote, self.graph, self._planned = remote, graph, PlannedJobs()
        self.carried = carried  # from the submitter's lock

    def wanted(self, stage: Stage, ancestors: dict[str, Entry]) -> Entry:
        fingerprint = self._planned.fingerprints[stage.name]
        return run_cache.entry_before_running(stage, fingerprint, Lock.of(ancestors))

    def find(self, stage: Stage, ancestors: dict[str, Entry]) -> Entry | None:
        key, carried = run_cache.key_of(self.wanted(stage, ancestors)), self.carried.get(stage.name)
        if carried and run_cache.key_of(carried) == key and self._is_usable(carried):
            return carried
        # An earlier split decides this one, and the run cache's key does not know of it.
        stored = [] if self.earlier_outputs(stage) else run_cache.results(self.remote, key)
        return next(filter(self._is_usable, stored), None)

    def find_all(self, names: Iterable[str], known: Mapping[str, Entry]) -> dict[str, Entry]:
        """What is known, with as many of these stages and their ancestors as can be found."""
        entries = dict(known)
        for name in self.graph.needed_for(names):
            stage = self.graph.stages[name]
            can_look = name not in entries and entries.keys() >= set(self.graph.parents(stage))
            if can_look and (entry := self.find(stage, entries)):
                entries[name] = entry
        return entries

    def earlier_outputs(self, stage: Stage) -> list[dict[str, Any]]:
        outputs = self.carried.get(stage.name, {}).get("outs", [])
        return [each for each in outputs if Path(each["path"]) in stage.job.frozen_outputs]

    def _is_usable(self, entry: Entry) -> bool:
        """Not if other code made it while its stage was kept."""
        md5s = (x["md5"] for x in entry["outs"] if Path(x["path"]).parent == layout.RECORDS)
        records = (Record.model_validate_json(self.remote.objects.read(md5)) for md5 in md5s)
        return self.remote.has_outputs(entry) and not any(map(self._planned.refuses, records))
