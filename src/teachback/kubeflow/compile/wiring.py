"""Which task waits for which."""

from collections.abc import Mapping

from teachback.pipeline.graph import PUBLISH, Graph

Parents = dict[str, list[str]]  # each after its own


def nearest_parents(graph: Graph) -> Parents:
    """A result lists its ancestors' too, so a parent that is also a grandparent needs no edge."""
    every = {name: graph.parents(stage) for name, stage in graph.stages.items()}
    every[PUBLISH] = list(graph.stages)
    ancestors = _ancestors(every)
    return {
        name: [each for each in parents if not any(each in ancestors[other] for other in parents)]
        for name, parents in every.items()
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
