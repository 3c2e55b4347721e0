"""Training on one core in bfloat16 and in float32: the time that each takes, and what it learns."""

import argparse
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch

from peers.task import Task, new_context
from teachback.config.models import Architecture, Runtime, Training
from teachback.evaluation.tables import aligned
from teachback.training.device import product_precision

MODEL = Architecture(encoder_layers=2, decoder_layers=2, width=128, feed_forward=512, heads=4)
TRAINING = Training(batch_tokens=2048, optimizer="muon", learning_rate=0.012, warmup_updates=50)


def train(task: Task, training: Training, mixed_precision: bool) -> tuple[float, float]:
    """The seconds that the whole stage takes, and its dev loss."""
    with TemporaryDirectory() as folder:
        job = task.job(MODEL, training, Path(folder, "system"), "teachback")
        runtime = Runtime(device="cpu", threads=1, mixed_precision=mixed_precision)
        context = new_context(Path(folder), runtime)
        started = time.perf_counter()
        result = job.run(context)
        return time.perf_counter() - started, result.dev_loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for `teachback init --corpus`")
    parser.add_argument("--pair", default="en-ha")
    parser.add_argument("--updates", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if product_precision(Runtime(device="cpu"), MODEL) != torch.bfloat16:
        parser.error("this CPU has no bfloat16 instructions")

    rows, ratios = [["Seed", "float32 s", "bfloat16 s", "float32 loss", "bfloat16 loss"]], []
    with TemporaryDirectory() as work:
        task = Task.prepare(options.corpus.resolve(), options.pair, 4000, Path(work))
        for seed in range(1, options.rounds + 1):
            training = TRAINING.model_copy(update={"updates": options.updates, "seed": seed})
            order = (False, True) if seed % 2 else (True, False)
            found = {is_mixed: train(task, training, is_mixed) for is_mixed in order}
            seconds, losses = zip(found[False], found[True], strict=True)
            ratios.append(seconds[0] / seconds[1])
            rows.append([str(seed), *(f"{x:.0f}" for x in seconds), *(f"{x:.3f}" for x in losses)])
    print(f"{aligned(rows)}\nbfloat16 is {median(ratios):.2f} times as fast")


if __name__ == "__main__":
    main()
