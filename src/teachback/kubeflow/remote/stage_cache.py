"""Finds the results that a remote has for a graph's stages. It downloads no corpus or model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teachback.kubeflow.remote.store import Remote
from teachback.pipeline.dvc import run_cache
from teachback.pipeline.dvc.lock import Entry, Lock
from teachback.pipeline.graph import Graph, Stage


@dataclass(frozen=True)
class StageCache:
    remote: Remote
    graph: Graph
    fingerprints: Mapping[str, str]
    carried: Mapping[str, Entry]  # from the submitter's lock

    def wanted(self, stage: Stage, ancestors: dict[str, Entry]) -> Entry:
        fingerprint = self.fingerprints[stage.name]
        return run_cache.entry_before_running(stage, fingerprint, Lock.of(ancestors))

    def find(self, stage: Stage, ancestors: dict[str, Entry]) -> Entry | None:
        key, carried = run_cache.key_of(self.wanted(stage, ancestors)), self.carried.get(stage.name)
        if carried and run_cache.key_of(carried) == key and self.remote.has_outputs(carried):
            return carried
        # An earlier split decides this one, and the run cache's key does not know of it.
        return None if self.earlier_outputs(stage) else run_cache.find_result(self.remote, key)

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
