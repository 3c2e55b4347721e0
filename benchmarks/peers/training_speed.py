"""Target tokens a second in steady training, from the times at which each trainer logs updates."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from peers import fairseq_on_bfloat16, marian, plain_pytorch
from peers.task import TWO_CORES, Task, new_context
from peers.update_log import UpdateLog
from teachback.config.models import Architecture, Runtime, Training
from teachback.corpus.vocabulary import EOS
from teachback.fairseq import dataset, installation
from teachback.fairseq.architecture import Options, to_options
from teachback.fairseq.engine import flags, training_options
from teachback.stages.train.baseline import TrainBaseline
from teachback.training.data.examples import Example
from teachback.training.device import prepare_device
from teachback.training.gradients import Gradients

_UPDATES_AN_EPOCH = 50
_LOGGED = r"^tokens (\d+)"
_TRAINING = Training(updates=10_000, learning_rate=0.0005, validate_every=10_000)


@dataclass(frozen=True)
class Setup:
    runtime: Runtime = TWO_CORES
    target_tokens: int = 1700  # in an update; what fairseq's 2,048, with padding, hold on average
    fairseq: Options = field(default_factory=lambda: {"max_tokens": 2048, "cpu": True})
    warm_up_updates: int = 2

    def in_bfloat16(self) -> "Setup":
        """A CPU compiles a kernel for each shape of matrix, so the warm-up is longer."""
        runtime = self.runtime.model_copy(update={"mixed_precision": True})
        fairseq = self.fairseq | {"bf16": True}
        return replace(self, runtime=runtime, fairseq=fairseq, warm_up_updates=10)


@dataclass(frozen=True)
class Speed:
    tokens_per_second: float
    tokens_per_update: float


def measure(
    peer: str, task: Task, shape: Architecture, updates: int, seed: int, setup: Setup
) -> Speed:
    training = _TRAINING.model_copy(update={"seed": seed})
    with TemporaryDirectory() as folder:
        command, environment, pattern = _PEERS[peer](task, shape, training, Path(folder), setup)
        log = _updates(command, environment, pattern, folder)
        logged = [next(log) for _ in range(setup.warm_up_updates + updates)]
        log.close()
    (started, _), *timed = logged[setup.warm_up_updates - 1 :]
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


def matrix_multiply_rate(runtime: Runtime, on_a_cpu: torch.dtype = torch.float32) -> float:
    """Operations a second on large matrices. A GPU's are in bfloat16."""
    device = prepare_device(runtime)
    size, dtype = (2048, on_a_cpu) if device.type == "cpu" else (8192, torch.bfloat16)
    left, right = torch.randn(2, size, size, dtype=dtype, device=device)
    (out := left @ right)[0, 0].item()
    started, repeats = time.perf_counter(), 20
    for _ in range(repeats):
        torch.mm(left, right, out=out)
    out[0, 0].item()  # waits for a GPU
    return repeats * 2 * size**3 / (time.perf_counter() - started)


def _updates(
    command: list[str], environment: Mapping[str, str] | None, pattern: str, folder: str
) -> Iterator[tuple[float, float]]:
    """When each update ended, and its target tokens."""
    last_lines = deque[str](maxlen=20)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    options = {"env": environment, "cwd": folder, "text": True, "process_group": 0}
    with subprocess.Popen(command, **options, **pipes) as trainer:
        try:
            for line in trainer.stdout:
                last_lines.append(line)
                if match := re.search(pattern, line):
                    yield time.perf_counter(), float(match[1].replace(",", ""))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(trainer.pid, signal.SIGKILL)  # its loaders too
    raise RuntimeError(f"the trainer ended early, after saying: {''.join(last_lines)}")


Launch = tuple[list[str], Mapping[str, str] | None, str]


def _teachback(
    task: Task, shape: Architecture, training: Training, folder: Path, setup: Setup
) -> Launch:
    training = training.model_copy(update={"batch_tokens": task.batch_tokens(setup.target_tokens)})
    job = task.job(shape, training, folder / "system", "teachback")
    return _in_python(train_and_log, job.model_dump_json(), setup.runtime.model_dump_json())


def _in_python(function: Callable[..., None], *arguments: object) -> Launch:
    call = f"import {function.__module__} as it; it.{function.__name__}(*{arguments!r})"
    return [sys.executable, "-c", f"import sys; sys.path += {sys.path}; {call}"], None, _LOGGED


def train_and_log(job: str, runtime: str) -> None:
    fill, log = Gradients.fill, UpdateLog()

    def logged(gradients: Gradients) -> object:
        drawn, labels, losses = fill(gradients)
        log(labels.total())
        return drawn, labels, losses

    Gradients.fill = logged
    context = new_context(Path(), Runtime.model_validate_json(runtime))
    TrainBaseline.model_validate_json(job).run(context)


def _pytorch(
    task: Task, shape: Architecture, training: Training, folder: Path, setup: Setup
) -> Launch:
    (text := folder / "text.json").write_text(json.dumps(task.encoded(task.train)))
    sizes = len(task.vocabulary), setup.target_tokens
    return _in_python(plain_pytorch.train_and_log, str(text), shape.model_dump(), *sizes)


def _fairseq(
    task: Task, shape: Architecture, training: Training, folder: Path, setup: Setup
) -> Launch:
    languages = task.direction.languages
    dataset.write_dictionaries(task.vocabulary, folder, languages)
    for split, text in (("train", task.train), ("valid", task.dev)):
        pairs = list(zip(*task.encoded(text), strict=True))
        if split == "train":  # long epochs, because fairseq pauses between them
            pairs *= -(-_UPDATES_AN_EPOCH * setup.target_tokens // sum(len(y) for _, y in pairs))
        examples = (Example("mt", [*x, EOS], [*y, EOS]) for x, y in pairs)
        dataset.write_split(examples, folder, split, languages)
    options = (
        to_options(shape, 1024)
        | training_options(training)
        | {
            "required_batch_size_multiple": 1,
            "num_workers": 0,
            "log_interval": 1,
        }
        | setup.fairseq
    )
    environment = os.environ | {"OMP_NUM_THREADS": str(setup.runtime.cores)}
    command = installation.command("train", arguments := [".", *flags(options)])
    if options.get("bf16"):
        command = [sys.executable, "-P", fairseq_on_bfloat16.__file__, *arguments]
    return command, environment, r'"wpb": "([\d.]+)"'


def _marian(
    task: Task, shape: Architecture, training: Training, folder: Path, setup: Setup
) -> Launch:
    training = training.model_copy(update={"batch_tokens": setup.target_tokens})
    command = marian.train_command(task, shape, training, setup.runtime.cores, folder)
    return [*command, "--disp-freq", "1u"], marian.ENVIRONMENT, r"Cost \S+ \* ([\d,]+)"


_PEERS = {"teachback": _teachback, "PyTorch": _pytorch, "fairseq": _fairseq, "Marian": _marian}
