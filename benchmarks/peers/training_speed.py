"""Target tokens a second in steady training, from the times at which each trainer logs updates."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from peers import marian
from peers.task import Task, new_context
from teachback.config.models import Architecture, Training
from teachback.corpus.vocabulary import EOS
from teachback.fairseq import dataset, installation
from teachback.fairseq.architecture import to_options
from teachback.fairseq.engine import flags, training_options
from teachback.stages.train.baseline import TrainBaseline
from teachback.training import loop
from teachback.training.data.examples import Example

THREADS = 2
FAIRSEQ_MAX_TOKENS = 2048
TARGET_TOKENS = 1700  # what that holds on average, being counted with padding
WARM_UP_UPDATES = 2
_TRAINING = Training(updates=10_000, learning_rate=0.0005, validate_every=10_000)


@dataclass(frozen=True)
class Speed:
    tokens_per_second: float
    tokens_per_update: float


def measure(peer: str, task: Task, shape: Architecture, updates: int, seed: int) -> Speed:
    training = _TRAINING.model_copy(update={"seed": seed})
    with TemporaryDirectory() as folder:
        command, environment, pattern = _PEERS[peer](task, shape, training, Path(folder))
        log = _updates(command, environment, pattern, folder)
        logged = [next(log) for _ in range(WARM_UP_UPDATES + updates)]
        log.close()
    (started, _), *timed = logged[WARM_UP_UPDATES - 1 :]
    tokens = sum(count for _, count in timed)
    return Speed(tokens / (timed[-1][0] - started), tokens / updates)


def operations_per_target_token(task: Task, shape: Architecture) -> float:
    """Multiplications and additions in the weight matrices, forward and back, without padding."""
    sources, targets = (sum(len(each) + 1 for each in side) for side in task.encoded(task.train))
    square, feed_forward = shape.width**2, 2 * shape.width * shape.feed_forward
    per_source = (
        shape.encoder_layers * (4 * square + feed_forward) + shape.decoder_layers * 2 * square
    )
    per_target = (
        shape.decoder_layers * (6 * square + feed_forward) + len(task.vocabulary) * shape.width
    )
    return 6 * (per_source * sources / targets + per_target)


def matrix_multiply_rate() -> float:
    """Operations a second on large float32 matrices, over about as long as a few updates."""
    torch.set_num_threads(THREADS)
    size, repeats = 2048, 20
    left, right = torch.randn(2, size, size)
    out = left @ right
    started = time.perf_counter()
    for _ in range(repeats):
        torch.mm(left, right, out=out)
    return repeats * 2 * size**3 / (time.perf_counter() - started)


def _updates(
    command: list[str], environment: Mapping[str, str] | None, pattern: str, folder: str
) -> Iterator[tuple[float, float]]:
    """When each update ended, and its target tokens."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=environment, cwd=folder, text=True, **pipes) as trainer:
        try:
            for line in trainer.stdout:
                if match := re.search(pattern, line):
                    yield time.perf_counter(), float(match[1].replace(",", ""))
        finally:
            trainer.kill()
    raise RuntimeError(f"the trainer ended early, after saying: {line}")


Launch = tuple[list[str], Mapping[str, str] | None, str]


def _teachback(task: Task, shape: Architecture, training: Training, folder: Path) -> Launch:
    training = training.model_copy(update={"batch_tokens": task.batch_tokens(TARGET_TOKENS)})
    job = task.job(shape, training, folder / "system", "teachback")
    program = f"import sys; sys.path += {sys.path}; import {__name__} as it; it.train_and_log()"
    return [sys.executable, "-c", program, job.model_dump_json()], None, r"^tokens (\d+)"


def train_and_log() -> None:
    count_labels = loop.count_labels  # called as each update ends

    def count_and_log(examples: list[Example]) -> object:
        print("tokens", (counted := count_labels(examples)).total(), flush=True)
        return counted

    loop.count_labels = count_and_log
    TrainBaseline.model_validate_json(sys.argv[1]).run(new_context(Path(), THREADS))


def _fairseq(task: Task, shape: Architecture, training: Training, folder: Path) -> Launch:
    languages = task.direction.languages
    dataset.write_dictionaries(task.vocabulary, folder, languages)
    for split, text in (("train", task.train), ("valid", task.dev)):
        pairs = zip(*task.encoded(text), strict=True)
        examples = (Example("mt", [*x, EOS], [*y, EOS]) for x, y in pairs)
        dataset.write_split(examples, folder, split, languages)
    options = (
        to_options(shape, 1024)
        | training_options(training)
        | {
            "max_tokens": FAIRSEQ_MAX_TOKENS,
            "required_batch_size_multiple": 1,
            "num_workers": 0,
            "log_interval": 1,
        }
    )
    environment = os.environ | {"OMP_NUM_THREADS": str(THREADS)}
    return installation.command("train", [".", *flags(options)]), environment, r'"wpb": "([\d.]+)"'


def _marian(task: Task, shape: Architecture, training: Training, folder: Path) -> Launch:
    training = training.model_copy(update={"batch_tokens": TARGET_TOKENS})
    command = marian.train_command(task, shape, training, THREADS, folder)
    return [*command, "--disp-freq", "1u"], marian.ENVIRONMENT, r"Cost \S+ \* ([\d,]+)"


_PEERS = {"teachback": _teachback, "fairseq": _fairseq, "Marian": _marian}
