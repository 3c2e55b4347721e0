"""What each hand-written gradient gains over autograd, as the time of a whole update on a CPU."""

import argparse
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from peers.task import Task
from teachback.config.models import Architecture, Runtime, Training
from teachback.corpus.vocabulary import EOS
from teachback.evaluation.tables import aligned
from teachback.training import update
from teachback.training.data.examples import Example
from teachback.training.data.loader import make_passes
from teachback.training.device import product_precision
from teachback.training.model.attention import BlockAttention, Blocks
from teachback.training.model.transformer import Transformer
from teachback.training.optim.muon import optimiser_for

# Each with its vocabulary's size, and the threads that it usually gets.
MODELS = {
    "2+2 layers, width 128": (Architecture(), 2000, 1),
    "3+3 layers, width 256": (
        Architecture(encoder_layers=3, decoder_layers=3, width=256, feed_forward=1024),
        8000,
        2,
    ),
}
SENTENCES = 50


def attend(pattern: BlockAttention, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """In the same blocks, so that it has no more padding than ours."""

    def in_blocks(blocks: Blocks, states: Tensor) -> list[Tensor]:
        return [each[:, None] for each in blocks.split(blocks.gather(states))]

    rows, columns = pattern.queries, pattern.keys
    blocks = in_blocks(rows, queries), in_blocks(columns, keys), in_blocks(columns, values)
    with torch.autocast("cpu", enabled=False):
        attended = [
            F.scaled_dot_product_attention(q, k, v, is_causal=True)
            if mask.ndim == 2
            else F.scaled_dot_product_attention(q, k, v, mask[:, None])
            for q, k, v, mask in zip(*blocks, pattern.masks, strict=True)
        ]
    return rows.scatter(torch.cat([each.flatten(0, 2) for each in attended]), queries.dtype)


def output_gradient(
    states: Tensor, embedding: Tensor, labels: Tensor, weights: Tensor, smoothing: float
) -> tuple[Tensor, Tensor]:
    states = states.detach().requires_grad_()
    scores = states @ embedding.T
    losses = F.cross_entropy(scores, labels, reduction="none", label_smoothing=smoothing)
    losses.dot(weights.float()).backward()
    return states.grad, losses.detach()


VARIANTS = {
    "hand-written": [],
    "autograd in attention": [patch.object(BlockAttention, "__call__", attend)],
    "autograd in the loss": [patch.object(update, "output_gradient", output_gradient)],
}


def compare(task: Task, shape: Architecture, threads: int, rounds: int) -> dict[str, float]:
    """Each variant's time, as a multiple of the first one's on the same batch."""
    runtime = Runtime(device="cpu", threads=threads)
    model = Transformer(shape, len(task.vocabulary), dropout=0.1, positions=1024).placed(runtime)
    precision = product_precision(runtime, shape)
    optimiser = optimiser_for(model, Training(), precision)
    pairs = zip(*task.encoded(task.train), strict=True)
    examples = [Example("mt", [*source, EOS], [*target, EOS]) for source, target in pairs]
    rng, ratios = np.random.default_rng(1), defaultdict(list)
    for number in range(rounds):
        batch = [examples[index] for index in rng.choice(len(examples), SENTENCES)]
        passes, seconds, norms = make_passes(batch, 4096, precision), {}, []
        for name in np.roll(list(VARIANTS), number):
            torch.manual_seed(number)
            with ExitStack() as patches:
                for each in VARIANTS[name]:
                    patches.enter_context(each)
                started = time.perf_counter()
                update.accumulate_gradients(model, passes, 0.1, precision)
                norms.append(optimiser.step(learning_rate=0).item())
                seconds[name] = time.perf_counter() - started
        assert max(norms) < 1.02 * min(norms), "the variants disagree on the gradient"
        for name in VARIANTS:
            ratios[name].append(seconds[name] / seconds["hand-written"])
    return {name: median(each) for name, each in ratios.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for `teachback init --corpus`")
    parser.add_argument("--pair", default="en-ha")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    rows = [["An update's time", *VARIANTS]]
    with TemporaryDirectory() as work:
        for name, (shape, pieces, threads) in MODELS.items():
            task = Task.prepare(options.corpus.resolve(), options.pair, pieces, Path(work))
            ratios = compare(task, shape, threads, options.rounds)
            rows.append([name, *(f"{each:.2f}" for each in ratios.values())])
    print(aligned(rows))


if __name__ == "__main__":
    main()
