"""Which stages share a pod. Each task costs two pods' start, and room in Argo's Workflow."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from posixpath import commonpath

from teachback.config.cluster import Pod
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph, Stage
from teachback.stages.job import Job, Role

_MOST_STAGES_A_TASK = 32


@dataclass(frozen=True)
class PodGroup:
    """Stages of one kind, none of which waits for another."""

    name: str
    stages: tuple[Stage, ...]
    pod: Pod

    @property
    def kind(self) -> type[Job]:
        return type(self.stages[0].job)

    @property
    def is_long(self) -> bool:
        return any(stage.job.resumes or stage.job.translates for stage in self.stages)


def group_stages(graph: Graph, pods: Mapping[str, Pod]) -> list[PodGroup]:
    """Each model, corpus and shard has a task of its own. Brief stages of one kind share one.

    Tasks that can run at the same time are listed together, and after their parents.
    """
    alone = {stage.name for stage in _model_stages(graph)}
    alone |= {name for name, stage in graph.stages.items() if _writes(stage, layout.CORPORA)}
    # A group goes by its leader, which is its first stage.
    leaders: dict[str, str] = {}
    members: dict[str, list[Stage]] = defaultdict(list)
    waits: dict[str, list[str]] = defaultdict(list)
    shared: dict[Hashable, list[str]] = defaultdict(list)
    for name, stage in graph.stages.items():
        leader, parents = name, [leaders[each] for each in graph.parents(stage)]
        if name not in alone:
            alike = shared[type(stage.job), pods[name].model_dump_json()]
            earlier = _with_ancestors(parents, waits)
            free = (x for x in alike if x not in earlier and len(members[x]) < _MOST_STAGES_A_TASK)
            if (leader := next(free, name)) == name:
                alike.append(name)
        leaders[name] = leader
        members[leader].append(stage)
        waits[leader] += parents

    order = list(TopologicalSorter(waits).static_order())
    names = _names([members[each] for each in order], graph.stages)
    return [
        PodGroup(name, tuple(members[x]), pods[x]) for name, x in zip(names, order, strict=True)
    ]


def _model_stages(graph: Graph) -> list[Stage]:
    """Less the last choices among models, which are brief, and for which only scoring waits."""
    stages = graph.stages.values()
    used = {
        x for each in stages if each.job.kind.role is not Role.SCORING for x in graph.parents(each)
    }
    return [
        x
        for x in stages
        if x.job.kind.role is Role.TRAINING or (_writes(x, layout.MODELS) and x.name in used)
    ]


def _writes(stage: Stage, folder: Path) -> bool:
    return any(path.is_relative_to(folder) for path in stage.job.outputs)


def _with_ancestors(names: list[str], waits: Mapping[str, list[str]]) -> set[str]:
    found, ahead = set[str](), set(names)
    while ahead:
        found |= ahead
        ahead = {parent for name in ahead for parent in waits[name]} - found
    return found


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
