"""How long some stages will take on this machine."""

import heapq
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from teachback.config.models import Decoding
from teachback.config.schema import Config
from teachback.corpus.amounts import Amount
from teachback.pipeline.graph import Graph, longest_chain_first
from teachback.pipeline.speeds import Speeds
from teachback.pipeline.workload import Workload
from teachback.stages.combination import TrainCombination
from teachback.stages.decode import Decode
from teachback.stages.evaluate import Evaluate
from teachback.stages.job import Job
from teachback.stages.prepare import Prepare
from teachback.stages.select import Select
from teachback.stages.training_job import TrainingJob
from teachback.stages.vocab import TrainVocabulary

_SECONDS_TO_START = 2
_SECONDS_TO_PREPARE_A_LINE = 1 / 15_000
_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Estimate:
    seconds: float
    left_out: list[str]  # work whose size cannot be known yet

    def __str__(self) -> str:
        minutes = max(1, round(self.seconds / 60))
        if minutes >= 48 * 60:
            return f"{minutes / (24 * 60):.0f} days"
        hours, rest = divmod(round(minutes / 10) * 10, 60)
        return f"{minutes} min" if minutes < 60 else f"{hours} h" + f" {rest} min" * bool(rest)


def estimate(config: Config, graph: Graph, pending: Collection[str]) -> Estimate:
    """Every model is taken to use its whole budget."""
    costs = _Costs(config, graph)
    seconds = {name: costs.of(stage.job) for name, stage in graph.stages.items() if name in pending}
    parents = {name: set(graph.parents(graph.stages[name])) & seconds.keys() for name in seconds}
    unknown = {
        "text that is still to be downloaded": costs.workload.lacks_downloads,
        "decoding with outside models": costs.lacks_outside_models,
    }
    total = finishing_time(seconds, parents, config.runtime.stages_at_once)
    return Estimate(total, [what for what, holds in unknown.items() if holds])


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

    def __init__(self, config: Config, graph: Graph) -> None:
        self._config, self._graph, self._speeds = config, graph, Speeds(config.runtime)
        self.workload = Workload(graph)
        self.lacks_outside_models = False

    def of(self, job: Job) -> float:
        return _SECONDS_TO_START + sum(self._parts(job))

    def _parts(self, job: Job) -> Iterator[float]:
        text = self.workload.of
        match job:
            case TrainingJob():
                shape, training = job.architecture, job.training
                rate = self._speeds.seconds_an_update(shape, self._pieces(job), training)
                yield training.updates * rate
            case Decode():
                share = text(job.text).at_most(job.max_lines) * (1 / job.shards)
                yield self._decoding(job.system, share, job.decoding)
            case Select():
                dev = sum(map(text, job.dev.values()), Amount())
                yield from (self._decoding(x, dev, job.decoding) for x in job.candidates.values())
            case Evaluate():
                for direction, system in job.systems.items():
                    if system and job.decoding:
                        sets = text(job.dev[direction]) + text(job.tests[direction])
                        yield self._decoding(system, sets, job.decoding)
            case Prepare():
                yield text(job.out).lines * _SECONDS_TO_PREPARE_A_LINE

    def _decoding(self, system: Path, amount: Amount, decoding: Decoding) -> float:
        job = self._graph.producer(system).job
        if isinstance(job, Select):
            return self._decoding(next(iter(job.candidates.values())), amount, decoding)
        if not isinstance(job, TrainingJob):
            self.lacks_outside_models = True
            return 0
        rate = self._speeds.seconds_a_token(job.architecture, self._pieces(job), decoding)
        members = (job.first, job.second) if isinstance(job, TrainCombination) else ()
        own = amount.characters / _CHARACTERS_A_TOKEN * rate
        return own + sum(self._decoding(member, amount, decoding) for member in members)

    def _pieces(self, job: TrainingJob) -> int:
        vocabulary = self._graph.producer(job.vocabulary).job
        if isinstance(vocabulary, TrainVocabulary):
            return vocabulary.size
        return self._config.vocabulary.pair_size  # a guess at a frozen one's
