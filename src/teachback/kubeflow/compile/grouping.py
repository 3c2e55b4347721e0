"""Which stages share a pod. Each task costs two pods' start, and room in Argo's Workflow."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from posixpath import commonpath

from teachback.config.cluster import Pod
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph, Stage
from teachback.stages.job import Role


@dataclass(frozen=True)
class Task:
    """Stages of one kind, none of which waits for another."""

    name: str
    stages: tuple[Stage, ...]
    pod: Pod


def group_stages(
    graph: Graph, pods: Mapping[str, Pod], pods_for_a_corpus: int, only_decoded: bool = False
) -> list[Task]:
    """A model has its own task. A corpus has one for each shard, up to the number given.

    With `only_decoded`, the other corpora share tasks as any brief stages do.
    """
    groups = [[stage] for stage in _model_stages(graph)]
    for shards in _shards_of_corpora(graph, pods):
        if only_decoded and not shards[0].job.translates:
            continue
        count = min(len(shards), pods_for_a_corpus)
        size = len(shards)
        groups += [shards[size * n // count : size * (n + 1) // count] for n in range(count)]

    alone = {stage.name for group in groups for stage in group}
    leaders = {name: name for name in graph.stages}  # the first stage of each one's group
    leaders |= {stage.name: group[0].name for group in groups for stage in group}
    parents = {name: graph.parents(stage) for name, stage in graph.stages.items()}
    shared: dict[Hashable, list[str]] = defaultdict(list)
    for name in (each for each in graph.stages if each not in alone):
        alike = shared[type(graph.stages[name].job), pods[name].model_dump_json()]
        if leader := next((x for x in alike if _has_order(parents, leaders | {name: x})), None):
            leaders[name] = leader
        else:
            alike.append(name)

    members: dict[str, list[Stage]] = defaultdict(list)
    for name, stage in graph.stages.items():
        members[leaders[name]].append(stage)
    order = list(TopologicalSorter(_waits(parents, leaders)).static_order())
    names = _names([members[each] for each in order], graph.stages)
    return [Task(name, tuple(members[x]), pods[x]) for name, x in zip(names, order, strict=True)]


def most_shards(graph: Graph, pods: Mapping[str, Pod]) -> int:
    return max(map(len, _shards_of_corpora(graph, pods)), default=1)


def _model_stages(graph: Graph) -> list[Stage]:
    """Less the last choices among models, which are brief, and for which only scoring waits."""
    stages = graph.stages.values()
    used = {
        x for each in stages if each.job.kind.role is not Role.SCORING for x in graph.parents(each)
    }
    return [
        stage
        for stage in stages
        if stage.job.kind.role is Role.TRAINING or (_writes_model(stage) and stage.name in used)
    ]


def _writes_model(stage: Stage) -> bool:
    return any(path.is_relative_to(layout.MODELS) for path in stage.job.outputs)


def _shards_of_corpora(graph: Graph, pods: Mapping[str, Pod]) -> list[list[Stage]]:
    """The shards of a corpus read the same inputs, and write into the same folder."""
    corpora: dict[Hashable, list[Stage]] = defaultdict(list)
    for name, stage in graph.stages.items():
        folders = [x.parent for x in stage.job.outputs if x.is_relative_to(layout.CORPORA)]
        if folders and not _writes_model(stage):
            pod = pods[name].model_dump_json()
            corpora[type(stage.job), pod, *folders, *stage.job.inputs].append(stage)
    return list(corpora.values())


def _waits(parents: Mapping[str, list[str]], leaders: Mapping[str, str]) -> dict[str, list[str]]:
    waits: dict[str, list[str]] = defaultdict(list)
    for name, own in parents.items():
        waits[leaders[name]] += [leaders[each] for each in own]
    return waits


def _has_order(parents: Mapping[str, list[str]], leaders: Mapping[str, str]) -> bool:
    try:
        TopologicalSorter(_waits(parents, leaders)).prepare()
    except CycleError:
        return False
    return True


def _names(groups: list[list[Stage]], stage_names: Collection[str]) -> Iterator[str]:
    """A stage's own name, or the words that the names of a group start with."""
    seen = Counter(stage_names)
    for first, *others in groups:
        if not others:
            yield first.name
            continue
        words = commonpath([each.name.replace("-", "/") for each in (first, *others)])
        seen[name := words.replace("/", "-") or first.job.kind.name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"
