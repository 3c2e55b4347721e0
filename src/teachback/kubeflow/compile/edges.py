"""Which task feeds which input, and which waits for which."""

from collections.abc import Mapping, Sequence

from teachback.kubeflow.compile.components import RESULTS, SETTINGS, inputs_of
from teachback.kubeflow.compile.pod_groups import PodGroup
from teachback.pipeline.graph import Graph
from teachback.stages.job import paths_in

Parents = dict[str, list[str]]  # each after its own
Feeds = dict[str, list[str]]  # the tasks behind each of a task's inputs

_MOST_FEEDS_SHOWN = 4


def feeds_of(graph: Graph, tasks: Sequence[PodGroup]) -> dict[str, Feeds]:
    task_of = {stage.name: task.name for task in tasks for stage in task.stages}

    def feeding(task: PodGroup, field: str) -> list[str]:
        paths = paths_in([getattr(stage.job, field) for stage in task.stages])
        makers = (graph.producer(path).name for path in paths)
        return list(dict.fromkeys(task_of[each] for each in makers if each in task_of))

    return {
        task.name: {name: feeding(task, field) for name, field in inputs_of(task.kind).items()}
        for task in tasks
    }


def connect(tasks: Mapping[str, Feeds], first: str, last: str) -> dict[str, Feeds]:
    """The feeds within one run. What earlier runs made comes through its first task.

    An artifact lists its ancestors too. So an input with very many feeds, such as the report's
    records, is connected only to those that no other connection implies.
    """
    feeds: dict[str, Feeds] = {first: {}}
    for name, own in tasks.items():
        here: Feeds = {}
        free = set(tasks)  # KFP's driver fails if one artifact feeds two inputs of a task
        for key, sources in own.items():
            if fed := [each for each in sources if each in free]:
                here[key], free = fed, free.difference(fed)
        feeds[name] = here or {SETTINGS: [first]}
    feeds[last] = {RESULTS: list(tasks)}

    ancestors = _ancestors(parents := parents_of(feeds))
    for name, connected in feeds.items():
        implied = set[str]().union(*(ancestors[each] for each in parents[name]))
        for key, sources in connected.items():
            if len(sources) > _MOST_FEEDS_SHOWN:
                connected[key] = [each for each in sources if each not in implied] or sources[-1:]
    return feeds


def parents_of(feeds: Mapping[str, Feeds]) -> Parents:
    return {
        name: list(dict.fromkeys(each for sources in own.values() for each in sources))
        for name, own in feeds.items()
    }


def queues(parents: Parents, most_at_once: int) -> dict[str, str]:
    """One more task for some to wait for. KFP has no cap, so tasks form that many chains.

    Each joins a chain that it would have waited for anyway, or else the one that ends soonest.
    """
    ancestors, waits = _ancestors(parents), {}
    depth: dict[str, int] = {}
    for name in parents:
        depth[name] = 1 + max((depth[each] for each in parents[name]), default=0)
    ends: dict[str, int] = {}
    last_of_chains: list[str] = []
    for name in sorted(parents, key=depth.__getitem__):
        before = next((each for each in last_of_chains if each in ancestors[name]), None)
        if not before and len(last_of_chains) == most_at_once:
            before = waits[name] = min(last_of_chains, key=ends.__getitem__)
        last_of_chains = [*(each for each in last_of_chains if each != before), name]
        ends[name] = 1 + max((ends[x] for x in [*parents[name], before] if x), default=0)
    return waits


def _ancestors(parents: Mapping[str, list[str]]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for name, own in parents.items():
        found[name] = set(own).union(*(found[each] for each in own))
    return found
