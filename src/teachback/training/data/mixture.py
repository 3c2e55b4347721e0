"""How often each stream is drawn: by task, then by direction or language, then by corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from teachback.config.base import Ramp
from teachback.events import Events
from teachback.training.data.examples import Stream
from teachback.training.optim.schedules import value_at

# Beside the bitext. A few lines, repeated to fill their share, would only be memorised.
_MOST_UPSAMPLING = 4.0


@dataclass(frozen=True)
class Part:
    """A stream, each of whose examples is drawn `upsampling` times as often as others beside it."""

    stream: Stream
    upsampling: float = 1.0


# The parts of one direction or language.
Group = Sequence[Part]


@dataclass(frozen=True)
class Task:
    groups: Sequence[Group]
    weight: Ramp = 1.0
    group_weights: Sequence[Ramp] | None = None

    def shares(self, temperature: float, progress: float) -> NDArray[np.float64]:
        """Each group's, of this task's examples."""
        sizes = _shares([sum(len(part.stream) for part in group) for group in self.groups])
        weights = [value_at(each, progress) for each in self.group_weights or [1.0]]
        return _shares(sizes ** (1 / temperature) * weights)


@dataclass(frozen=True)
class Mixture:
    tasks: Sequence[Task]
    temperature: Ramp = 1.0

    @classmethod
    def of(cls, parts: Group) -> "Mixture":
        return cls([Task([parts])])

    @property
    def streams(self) -> list[Stream]:
        return [part.stream for task in self.tasks for group in task.groups for part in group]

    def probabilities(self, progress: float) -> NDArray[np.float64]:
        """The chance that the next example comes from each of `streams`."""
        temperature = value_at(self.temperature, progress)
        chances: list[float] = []
        for task in self.tasks:
            for group, share in zip(task.groups, task.shares(temperature, progress), strict=True):
                within = _shares([len(part.stream) * part.upsampling for part in group])
                chances.extend(value_at(task.weight, progress) * share * within)
        return _shares(chances)


def with_share(stream: Stream, share: float | None, beside: Group, events: Events) -> Part:
    """Back-translation, as that share of a direction's examples. None goes by its size."""
    rest = sum(len(part.stream) * part.upsampling for part in beside)
    if not (share and len(stream) and rest):
        return Part(stream)
    upsampling = share / (1 - share) * rest / len(stream)
    if upsampling > _MOST_UPSAMPLING:
        upsampling, weight = _MOST_UPSAMPLING, _MOST_UPSAMPLING * len(stream)
        events.warn(
            f"{stream.name}: {len(stream):,} pairs are too few for bt_share, "
            f"so their share is {weight / (weight + rest):.0%}"
        )
    return Part(stream, upsampling)


def _shares(weights: Sequence[float] | NDArray[np.float64]) -> NDArray[np.float64]:
    amounts = np.asarray(weights, dtype=np.float64)
    return amounts / total if (total := float(amounts.sum())) else amounts
