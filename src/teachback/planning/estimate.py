"""How long some stages will take on this machine."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from teachback.config.models import Decoding
from teachback.config.schema import Config
from teachback.corpus.sources.amounts import Amount
from teachback.pipeline.graph import Graph, longest_chain_first
from teachback.planning.speeds import Speeds
from teachback.planning.workload import Workload
from teachback.stages.job import Job, Learning

_SECONDS_TO_START = 2
_VALIDATION_TO_TRAINING = 0.4  # a forward pass, in float32
_SECONDS_TO_PREPARE_A_LINE = 1 / 15_000


@dataclass(frozen=True)
class Estimate:
    seconds: float
    left_out: list[str]  # work whose size cannot be known yet

    def __str__(self) -> str:
        minutes = max(1, round(self.seconds / 60))
        if minutes >= 48 * 60:
            return f"{minutes / (24 * 60):.0f} days"
        hours, rest = divmod(round(minutes / 10) * 10, 60)
        if minutes < 60:
            return f"{minutes} min"
        return f"{hours} h {rest} min" if rest else f"{hours} h"


def estimate(
    config: Config, graph: Graph, pending: Collection[str], may_measure: bool = True
) -> Estimate:
    """Every model is taken to use its whole budget."""
    costs = _Costs(config, graph, may_measure)
    seconds = {name: costs.of(stage.job) for name, stage in graph.stages.items() if name in pending}
    parents = {name: set(graph.parents(graph.stages[name])) & seconds.keys() for name in seconds}
    unknown = {
        "text that is still to be downloaded": costs.workload.lacks_downloads,
        "decoding with outside models": costs.lacks_outside_models,
    }
    total = finishing_time(seconds, parents, config.runtime.stages_at_once)
    return Estimate(total, [what for what, holds in unknown.items() if holds])


def stage_seconds(
    config: Config, graph: Graph, names: Iterable[str], may_measure: bool = True
) -> dict[str, float]:
    costs = _Costs(config, graph, may_measure)
    return {name: costs.of(graph.stages[name].job) for name in names}


def finishing_time(
    seconds: Mapping[str, float], parents: Mapping[str, set[str]], at_once: int
) -> float:
    """Plays the run through. Each stage is listed after its parents."""
    waiting, done, now = longest_chain_first(seconds, parents), set[str](), 0.0
    running: list[tuple[float, str]] = []
    while waiting or running:
        for name in [each for each in waiting if parents[each] <= done][: at_once - len(running)]:
            waiting.remove(name)
            heapq.heappush(running, (now + seconds[name], name))
        now, ended = heapq.heappop(running)
        done.add(ended)
    return now


class _Costs:
    """In seconds."""

    def __init__(self, config: Config, graph: Graph, may_measure: bool = True) -> None:
        self._config, self._graph = config, graph
        self._speeds = Speeds(config.runtime, may_measure)
        self.workload = Workload(graph)
        self.lacks_outside_models = False

    def of(self, job: Job) -> float:
        return _SECONDS_TO_START + sum(self._parts(job))

    def _parts(self, job: Job) -> Iterator[float]:
        if model := job.learns:
            training = model.training
            rate = self._speeds.seconds_an_update(model.architecture, self._pieces(model), training)
            yield training.updates * rate
            tokens = sum(self.workload.of(folder).tokens for folder in model.dev)
            validations = training.updates // training.validate_every + training.average_checkpoints
            yield validations * tokens / training.batch_tokens * rate * _VALIDATION_TO_TRAINING
        yield self.workload.in_sources(job.cleans).lines * _SECONDS_TO_PREPARE_A_LINE
        for each in job.translates:
            amount = self.workload.of(each.text).at_most(each.max_lines) * each.share
            yield self._decoding(each.system, amount, each.decoding)

    def _decoding(self, system: Path, amount: Amount, decoding: Decoding) -> float:
        job = self._graph.producer(system).job
        seconds = job.effort * sum(
            self._decoding(member, amount, decoding) for member in job.members
        )
        if model := job.learns:
            rate = self._speeds.seconds_a_token(model.architecture, self._pieces(model), decoding)
            return seconds + amount.tokens * rate
        self.lacks_outside_models |= not job.members
        return seconds

    def _pieces(self, model: Learning) -> int:
        wanted = self._graph.producer(model.vocabulary).job.pieces_wanted
        return wanted or self._config.vocabulary.pair_size  # a guess at a frozen one's
