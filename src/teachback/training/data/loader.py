"""Each update's examples, as the passes that this process will make over its share of them."""

import signal
from bisect import insort
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader, IterableDataset

from teachback.training.data.examples import TASKS, Example
from teachback.training.data.packing import Batch, Indices, collate, filler_for, micro_batches
from teachback.training.data.sampler import Sampler
from teachback.training.distributed.process_group import SINGLE_PROCESS, ProcessGroup


@dataclass(frozen=True)
class Pass:
    batch: Batch
    weights: NDArray[np.float64]  # of each label in the loss
    tasks: Indices  # of each label, in TASKS


@dataclass(frozen=True)
class Update:
    passes: list[Pass]
    labels: Counter[str]  # for each task, over all processes
    drawn: dict[str, int]  # the position in each stream, after this update


def make_passes(
    examples: Sequence[Example],
    pass_tokens: int,
    group: ProcessGroup = SINGLE_PROCESS,
    precision: torch.dtype = torch.float32,
) -> list[Pass]:
    """Their gradients add up to the same, however the examples are shared out.

    Each task's mean loss per label counts by that task's share of the examples. A mean over all
    labels would all but silence MLM, which predicts few tokens.
    """
    sentences, labels = Counter(example.task for example in examples), _count_labels(examples)
    weight = {task: sentences[task] / len(examples) / labels[task] for task in sentences}
    by_cost, passes = sorted(examples, key=lambda example: (example.task, example.size)), []
    for part in micro_batches(group.share(by_cost), pass_tokens):
        # A CPU compiles and keeps a bfloat16 kernel for each shape, so there had better be few.
        if filler := None if precision == torch.float32 else filler_for(part):
            insort(part, filler, key=lambda example: -example.size)
        lengths = [len(example.target) for example in part]
        weights = np.repeat([0 if each is filler else weight[each.task] for each in part], lengths)
        tasks = np.repeat([TASKS.index(example.task) for example in part], lengths)
        passes.append(Pass(collate(part), weights, tasks))
    return passes


@dataclass
class Updates(IterableDataset[Update]):
    sampler: Sampler
    numbers: range
    pass_tokens: int
    group: ProcessGroup
    precision: torch.dtype

    def __iter__(self) -> Generator[Update]:
        for number in self.numbers:
            examples = self.sampler.batch(number)
            passes = make_passes(examples, self.pass_tokens, self.group, self.precision)
            yield Update(passes, _count_labels(examples), dict(self.sampler.drawn))

    def prefetched(self) -> Generator[Update]:
        """From another process: a thread would take Python from the one that feeds the GPU.

        Close it, since that process does not obey SIGTERM.
        """
        yield from DataLoader(
            self,
            batch_size=None,
            num_workers=1,
            worker_init_fn=_leave_stopping_to_the_trainer,
            multiprocessing_context="fork",
        )


def _leave_stopping_to_the_trainer(_: int) -> None:
    """A whole job is often signalled at once, and the trainer must live to save."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


def _count_labels(examples: Sequence[Example]) -> Counter[str]:
    labels: Counter[str] = Counter()
    for example in examples:
        labels[example.task] += len(example.target)
    return labels
