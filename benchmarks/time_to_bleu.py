"""How long teachback takes to reach the dev BLEU that fairseq reaches in an hour on Multi30k.

They run one after the other, each with two threads. Times are from the text to the saved model.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from peers import fairseq_on_bfloat16
from peers.task import HAS_BFLOAT16, TWO_CORES, Task, new_context
from teachback.config.models import Architecture, Decoding, Runtime, Training
from teachback.config.params import PARAMS, load_config
from teachback.corpus.folder import read_column
from teachback.evaluation.metrics import score
from teachback.evaluation.tables import aligned
from teachback.fairseq import installation
from teachback.planning.sizes import budget_of
from teachback.translation.translator import load_system

PAIR = "en-de"
# Revisit-MMT's text-only baseline, which scores 41.0 after 8,000 updates.
PUBLISHED_PIECES = 10_000
PUBLISHED_MODEL = Architecture(
    encoder_layers=4, decoder_layers=4, width=128, feed_forward=256, heads=4, norm="post"
)
PUBLISHED_TRAINING = Training(
    updates=8000,
    batch_tokens=2 * 4096,
    learning_rate=0.005,
    warmup_updates=2000,
    decay="inverse_sqrt",
    dropout=0.3,
    weight_decay=0,
    clip_norm=None,
    validate_every=100,
    average_checkpoints=10,
    patience=None,
)
FEWEST_UPDATES, GROWTH = 300, 1.5  # of our budgets, each of which is a training of its own


class Reached(NamedTuple):
    updates: int
    seconds: float
    bleu: float  # on dev


def trained(
    task: Task, model: Architecture, training: Training, engine: str, runtime: Runtime
) -> Reached:
    with TemporaryDirectory() as work:
        job, started = task.job(model, training, Path(work, "system"), engine), time.perf_counter()
        updates = job.run(new_context(Path(work), runtime)).updates
        seconds = time.perf_counter() - started
        sources, references = (list(read_column(task.dev, x)) for x in task.direction.languages)
        lines = load_system(job.out, Decoding(), runtime).translate(sources, task.direction)
    return Reached(updates, seconds, score(lines, references, task.direction.target)["bleu"])


def by_fairseq(corpus: Path, minutes: float, runtime: Runtime, work: Path) -> Reached:
    stock = installation.command

    def command(tool: str, arguments: Sequence[str]) -> list[str]:
        # The engine needs a line of the log for whichever update is the last.
        arguments = [*arguments, f"--stop-time-hours={minutes / 60}", "--log-interval=1"]
        if runtime.mixed_precision:
            return [sys.executable, "-P", fairseq_on_bfloat16.__file__, *arguments, "--bf16"]
        return stock(tool, arguments)

    task = Task.prepare(corpus, PAIR, PUBLISHED_PIECES, work)
    with patch.object(installation, "command", command):
        return trained(task, PUBLISHED_MODEL, PUBLISHED_TRAINING, "fairseq", runtime)


def by_teachback(corpus: Path, theirs: Reached, runtime: Runtime, work: Path) -> list[Reached]:
    """The baseline that `init` writes, with ever more updates, until it is as good or as slow."""
    init = ["init", work / "ours", "--corpus", corpus, "--directions", PAIR]
    subprocess.run([sys.executable, "-m", "teachback", *init], check=True, capture_output=True)
    config = load_config(work / "ours" / PARAMS)
    task = Task.prepare(corpus, PAIR, config.vocabulary.pair_size, work)
    usual, outcomes = config.training_of(config.baseline), list[Reached]()
    while not any(x.bleu >= theirs.bleu or x.seconds > theirs.seconds for x in outcomes):
        budget = budget_of(usual.model_dump(), FEWEST_UPDATES * GROWTH ** len(outcomes))
        training = usual.model_copy(update=budget)
        outcomes.append(trained(task, config.baseline.model, training, "teachback", runtime))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="Multi30k, as for `teachback init --corpus`")
    parser.add_argument("--minutes", type=float, default=60, help="fairseq's time")
    parser.add_argument("--float32", action="store_true", help="even if this CPU has bfloat16")
    options = parser.parse_args()
    corpus, in_bfloat16 = options.corpus.resolve(), HAS_BFLOAT16 and not options.float32
    runtime = TWO_CORES.model_copy(update={"mixed_precision": in_bfloat16})
    with TemporaryDirectory() as work:
        theirs = by_fairseq(corpus, options.minutes, runtime, Path(work))
        ours = by_teachback(corpus, theirs, runtime, Path(work))
    rows = [
        [
            name,
            f"{x.updates:,}",
            f"{x.seconds:.0f}",
            f"{x.seconds / theirs.seconds:.3f}",
            f"{x.bleu:.1f}",
        ]
        for name, x in [("fairseq", theirs), *(("teachback", each) for each in ours)]
    ]
    heading = "In bfloat16" if in_bfloat16 else "In float32"
    print(aligned([[heading, "updates", "seconds", "of fairseq's", "dev BLEU"], *rows]))


if __name__ == "__main__":
    main()
