"""Puts on the remote what this workspace has that a cluster needs, or could reuse."""

from teachback.events import Events
from teachback.history.archive import Archive
from teachback.kubeflow.compile.launch import carried_entries, own_sources
from teachback.kubeflow.remote.results import Results
from teachback.kubeflow.remote.stage_cache import StageCache
from teachback.kubeflow.remote.store import Remote
from teachback.pipeline.dvc import run_cache
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.dvc.objects import ObjectMissing
from teachback.pipeline.graph import Graph


def stages_to_run_here(graph: Graph, is_scheduled: bool = False) -> list[str]:
    """Copies of the user's files, and the splits drawn from those, which must stay as they are.

    Before a schedule, that is every split: its runs must all be scored on the same lines.
    """
    here = own_sources(graph)
    if is_scheduled:
        frozen = [name for name, stage in graph.stages.items() if stage.job.frozen_outputs]
        return graph.needed_for(here + frozen)
    for name, stage in graph.stages.items():
        if stage.job.frozen_outputs and set(graph.parents(stage)) <= set(here):
            here.append(name)
    return here


def stages_on_remote(graph: Graph, remote: Remote) -> set[str]:
    """Under the jobs that `check` has just written here."""
    cache = StageCache(remote, graph, carried_entries(graph, Lock()))
    return set(cache.find_all(graph.stages, {}))


def push_results(graph: Graph, remote: Remote, project: str, events: Events) -> None:
    archive, needed = Archive(), stages_to_run_here(graph)
    steps = archive.current.steps if archive.current else {}
    with events.progress(len(steps), "stages") as advance:
        for name in steps:
            entry = archive.lock.stages[name]
            try:
                remote.push_outputs(entry, archive.objects.stores[0])
                if not graph.stages[name].job.frozen_outputs:
                    run_cache.store_result(remote, entry)
            except ObjectMissing:
                if name in needed:  # the cluster can make any other again
                    raise
            advance(1)
    results = Results(remote, project)
    stored = results.stored_runs()
    for run in archive.stored:
        if run.id not in stored:
            results.push_run(run)
