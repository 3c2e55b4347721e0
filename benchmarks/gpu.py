"""`make bench-gpu`: whether a GPU computes what the CPU does, and how fast it is beside fairseq.

Without a GPU it runs on the CPU, with small models. It exits with 1 if a check fails.
"""

import argparse
import os
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from safetensors.torch import load_file

from peers import decoding, training_speed
from peers.task import Task, new_context
from peers.training_speed import Setup
from stage_runs import Quiet
from teachback.config.models import Architecture, Decoding, Runtime, Training
from teachback.corpus.folder import column_file, read_column, write_lines
from teachback.errors import UserError
from teachback.evaluation.metrics import score
from teachback.evaluation.tables import aligned
from teachback.fairseq import installation
from teachback.stages.train.baseline import TrainBaseline
from teachback.training.device import count_gpus, describe_devices
from teachback.training.model.transformer import Transformer
from teachback.training.validation import Validator
from teachback.translation.manifest import WEIGHTS
from teachback.translation.translator import load_system

HAS_GPU = bool(count_gpus(Runtime()))
DEVICE, CPU = Runtime(processes=1), Runtime(device="cpu", mixed_precision=False)

CHECKED_MODEL = Architecture(encoder_layers=2, decoder_layers=2, width=128, feed_forward=512)
CHECKED_TRAINING = Training(
    updates=600 if HAS_GPU else 200,
    batch_tokens=4096 if HAS_GPU else 512,
    optimizer="muon",
    learning_rate=0.012,
    warmup_updates=50,
    validate_every=100,
)
KERNELS = {
    "teachback": {},
    "teachback, fast_path": {"fast_path": True},
}


@dataclass(frozen=True)
class Size:
    shape: Architecture
    pieces: int
    target_tokens: int  # in an update
    warm_up: int  # updates, in which every shape of batch is met
    updates: int  # that are timed


def _shape(encoder_layers: int, decoder_layers: int, width: int) -> Architecture:
    depths = {"encoder_layers": encoder_layers, "decoder_layers": decoder_layers}
    return Architecture(**depths, width=width, feed_forward=4 * width, heads=width // 64)


GPU_SIZES = {
    "The paper's teacher": Size(_shape(12, 6, 512), 64_000, 56_000, 30, 30),
    "The gpu profile's teacher": Size(_shape(6, 4, 256), 4000, 3500, 150, 300),
}
CPU_SIZES = {"2+2 layers": Size(_shape(2, 2, 128), 4000, 1700, 2, 10)}


def checks(task: Task, job: TrainBaseline, work: Path) -> Iterator[tuple[str, str, bool]]:
    """Each is what was compared, what was found, and whether that is close enough."""
    whole = job.run(new_context(work / "whole", DEVICE))
    on_cpu = _dev_loss_on_the_cpu(job, work)
    found = f"{whole.dev_loss:.4f} and {on_cpu:.4f}"
    yield "Dev loss here and on the CPU", found, abs(whole.dev_loss - on_cpu) < 0.005

    lines = list(read_column(task.dev, task.direction.source))[:200]
    here, there = (
        load_system(job.out, Decoding(), each).translate(lines, task.direction)
        for each in (DEVICE, CPU)
    )
    same = sum(a == b for a, b in zip(here, there, strict=True))
    yield "Translations that are the CPU's", f"{same} of {len(lines)}", same >= 0.97 * len(lines)

    again = job.model_copy(update={"out": work / "resumed"})
    with suppress(UserError):
        again.run(new_context(work / "stopped", DEVICE, _Interrupting()))
    resumed = again.run(new_context(work / "stopped", DEVICE, listener := _Listening()))
    is_same = resumed.examples_drawn == whole.examples_drawn and listener.has_resumed
    found = f"{whole.dev_loss:.4f} and {resumed.dev_loss:.4f}"
    is_close = abs(whole.dev_loss - resumed.dev_loss) < 0.03  # a GPU adds in no fixed order
    yield "Dev loss unbroken, and after SIGTERM and resuming", found, is_same and is_close


class _Interrupting(Quiet):
    def measure(self, update: int, values: Mapping[str, float]) -> None:
        os.kill(os.getpid(), signal.SIGTERM)


class _Listening(Quiet):
    has_resumed = False

    def note(self, message: str) -> None:
        self.has_resumed |= message.startswith("resuming")


def _dev_loss_on_the_cpu(job: TrainBaseline, work: Path) -> float:
    data = job.data(new_context(work / "cpu", CPU))
    model = Transformer(job.architecture, len(data.vocabulary), dropout=0, positions=1024)
    model.load_state_dict(load_file(job.out / WEIGHTS))
    dev = data.dev("dev", job.dev, job.direction)
    return Validator([dev], CPU, torch.device("cpu"))(model)["dev_loss"]


def training_rates(task: Task, size: Size, has_fairseq: bool) -> Iterator[list[str]]:
    ceiling = training_speed.matrix_multiply_rate(DEVICE)
    operations = training_speed.operations_per_target_token(task, size.shape)
    # fairseq counts padding, and takes the longer side.
    padded = round(1.2 * size.target_tokens)
    fairseq = {"max_tokens": padded, "fp16": HAS_GPU, "num_workers": 2 if HAS_GPU else 0}
    setup = Setup(DEVICE, size.target_tokens, fairseq | {"distributed_world_size": 1}, size.warm_up)
    setups = {"PyTorch": setup} | ({"fairseq": setup} if has_fairseq else {})
    for name, kernels in KERNELS.items() if HAS_GPU else [("teachback", {})]:
        setups[name] = replace(setup, runtime=DEVICE.model_copy(update=kernels))

    share = f"of {ceiling / 1e12:.3g} TFLOP/s"
    yield ["Trainer", "target tokens/s", "an update", "× the first", share]
    first = None
    for name, each in setups.items():
        peer = name.partition(",")[0]
        speed = training_speed.measure(peer, task, size.shape, size.updates, 1, each)
        rate, first = speed.tokens_per_second, first or speed.tokens_per_second
        print(f"{name}: {rate:,.0f}", file=sys.stderr, flush=True)
        ratios = f"{rate / first:.2f}", f"{rate * operations / ceiling:.1%}"
        yield [name, f"{rate:,.0f}", f"{speed.tokens_per_update:,.0f}", *ratios]


def decoding_rates(task: Task, system: Path, work: Path, has_fairseq: bool) -> Iterator[list[str]]:
    """From a text file to a text file, with the start of a process."""
    sources, references = (list(read_column(task.dev, x)) for x in task.direction.languages)
    copies = 16 if HAS_GPU else 1
    write_lines(column_file(work / "text", task.direction.source), sources * copies)
    runtime = DEVICE.model_copy(update={"decode_batch_tokens": 8192 if HAS_GPU else 1024})
    runs = [("fairseq", "float16" if HAS_GPU else "float32")] if has_fairseq else []
    runs += [("teachback", x) for x in (("float32", "float16") if HAS_GPU else ("float32",))]
    yield ["Beam 5", "lines/s", "dev BLEU"]
    for peer, precision in runs:
        started = time.perf_counter()
        lines = decoding.translate(peer, task, system, work / "text", runtime, precision)
        rate = len(lines) / (time.perf_counter() - started)
        bleu = score(lines[: len(references)], references, task.direction.target)["bleu"]
        yield [f"{peer}, {precision}", f"{rate:,.0f}", f"{bleu:.2f}"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for `teachback init --corpus`")
    parser.add_argument("--pair", default="en-ha")
    parts = ["checks", "training"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    print(describe_devices(DEVICE), flush=True)
    if not (has_fairseq := installation.is_installed()):
        print(f"{installation.NOT_INSTALLED}, to compare with it")
    has_passed = True
    with TemporaryDirectory() as name:
        corpus, work = options.corpus.resolve(), Path(name)
        if "checks" in options.only:
            task = Task.prepare(corpus, options.pair, 4000, work)
            job = task.job(CHECKED_MODEL, CHECKED_TRAINING, work / "system", "teachback")
            for what, found, is_close in checks(task, job, work):
                print(f"{'ok' if is_close else 'FAILED':8}{what}: {found}", flush=True)
                has_passed &= is_close
            print(
                f"\n{aligned(list(decoding_rates(task, job.out, work, has_fairseq)))}", flush=True
            )
        sizes = GPU_SIZES if HAS_GPU else CPU_SIZES
        for title, size in sizes.items() if "training" in options.only else ():
            task = Task.prepare(corpus, options.pair, size.pieces, work)
            table = aligned(list(training_rates(task, size, has_fairseq)))
            print(f"\n{title}, {len(task.vocabulary):,} subwords\n{table}", flush=True)
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
