"""Each update's examples, as the passes that this process will make over its share of them."""

import gc
import signal
from bisect import insort
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset

from teachback.corpus.vocabulary import EOS
from teachback.training.data.examples import TASKS, Example, Indices
from teachback.training.data.packed_arrays import Batch, collate, filler_for, micro_batches
from teachback.training.data.sampler import Sampler
from teachback.training.distributed.process_group import ProcessGroup

FILLER = len(TASKS)  # the task of labels that only round a pass's size
# Examples are many short-lived lists. At Python's own threshold, collecting takes half the time.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


@dataclass(frozen=True)
class Pass:
    batch: Batch
    tasks: Indices  # of each label, in TASKS
    sentences: Indices  # for each of TASKS


@dataclass(frozen=True)
class Update:
    passes: list[Pass]
    drawn: dict[str, int]  # the position in each stream, after this update


def make_passes(
    examples: Sequence[Example], pass_tokens: int, precision: torch.dtype = torch.float32
) -> list[Pass]:
    passes = []
    for part in micro_batches(examples, pass_tokens):
        # A CPU compiles and keeps a bfloat16 kernel for each shape, so there had better be few.
        if filler := None if precision == torch.float32 else filler_for(part):
            insort(part, filler, key=lambda example: -example.size)
        tasks = np.array([FILLER if each is filler else TASKS.index(each.task) for each in part])
        lengths = [len(example.target) for example in part]
        sentences = _by_task(np.repeat(tasks, [example.sentences for example in part]))
        passes.append(Pass(collate(part), np.repeat(tasks, lengths), sentences))
    return passes


def idle_pass() -> Pass:
    """For a process with no example of its own, which must still take part in the sum."""
    batch, tasks = collate([Example(TASKS[0], [EOS], [EOS])]), np.array([FILLER])
    return Pass(batch, tasks, _by_task(tasks))


def count_by_task(passes: Iterable[Pass]) -> torch.Tensor:
    """[2, tasks]: the sentences, and the labels."""
    counts = np.zeros((2, len(TASKS)), np.int64)
    for each in passes:
        counts += each.sentences, _by_task(each.tasks)
    return torch.from_numpy(counts)


def _by_task(tasks: Indices) -> Indices:
    return np.bincount(tasks, minlength=FILLER)[:FILLER]


@dataclass
class Updates(IterableDataset[Update]):
    sampler: Sampler
    numbers: range
    pass_tokens: int
    group: ProcessGroup
    precision: torch.dtype

    def __iter__(self) -> Generator[Update]:
        for number in self.numbers:
            examples = self.sampler.batch(number, self.group.rank, self.group.size)
            yield Update(
                make_passes(examples, self.pass_tokens, self.precision), self.sampler.drawn
            )

    def prefetched(self) -> Generator[Update]:
        """From another process: a thread would take Python from the one that feeds the GPU.

        Close it, since that process does not obey SIGTERM.
        """
        yield from DataLoader(
            self,
            batch_size=None,
            num_workers=1,
            worker_init_fn=_prepare_worker,
            multiprocessing_context="fork",
        )


def _prepare_worker(_: int) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # A whole job is often signalled at once, and the trainer must live to save.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
