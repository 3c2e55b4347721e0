"""Tests `suggest` and `curve` by hiding translations, with models of about a CPU minute each.

python benchmarks/more_text.py suggest CORPUS en-ha
python benchmarks/more_text.py curve CORPUS en-ha

CORPUS has parallel/en-ha/train.en and so on, with dev and test.
"""

import argparse
import json
import random
import time
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

from teachback.cli.console import Console
from teachback.config.languages import Direction
from teachback.config.models import Training
from teachback.config.params import PARAMS, load_config
from teachback.corpus.folder import Row, read_lines, write_rows
from teachback.corpus.normalisation import matching_key
from teachback.corpus.suggestions import most_useful_first, within_words
from teachback.evaluation.learning_curve import forecast
from teachback.pipeline.execution.runner import run_stage
from teachback.pipeline.recipe.curve_steps import scaled
from teachback.pipeline.recipe.recipe import build_graph
from teachback.pipeline.workspace.check import write_jobs
from teachback.stages.job import Result
from teachback.stages.record import read_record

MODEL = {"width": 128, "feed_forward": 256, "positions": "rotary", "activation": "swiglu"}
TRAINING = Training(
    optimizer="muon", learning_rate=0.012, warmup_updates=40, weight_decay=0.5, patience=None
)


@dataclass(frozen=True)
class Corpus:
    folder: Path
    direction: Direction
    rows: list[Row]

    def shuffled(self, seed: int) -> list[Row]:
        return random.Random(seed).sample(self.rows, len(self.rows))

    def run(self, stage: str, bitext: Sequence[Row], training: Training) -> Result:
        """That stage and its ancestors, in the working directory."""
        write_rows(Path("train"), self.direction.languages, bitext)
        pair = {part: f"{self.folder}/{part}.{{lang}}" for part in ("dev", "test")}
        pair |= {"train": "train/{lang}.txt", "directions": [str(self.direction)]}
        params = {
            "data": {"pairs": {self.folder.name: pair}},
            "vocabulary": {"algorithm": "bpe", "pair_size": 1000},
            "training": training.model_dump(),
            "baseline": {"model": MODEL},
            "curve": {"enabled": True},
            "back_translation": {"enabled": False},
            "multilingual": {"objectives": ["mt"]},
            "decoding": {"length_penalty": 1.5},
            "runtime": {"device": "cpu", "threads": 1},
        }
        PARAMS.write_text(json.dumps(params), encoding="utf-8")
        graph = build_graph(config := load_config())
        write_jobs(config, graph, Console())
        for name in graph.needed_for([stage]):
            run_stage(name, Console(name, bars=False))
        return read_record(graph.stages[stage].record).result

    def chrf(self, on: str, bitext: Sequence[Row], training: Training) -> float:
        scores = self.run("evaluate-baseline", bitext, training).scores
        return scores[on][str(self.direction)]["chrf"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["suggest", "curve"])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("direction", type=Direction.parse)
    parser.add_argument("--lines", type=int, help="the first of train (default: all)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--updates", type=int, default=450, help="for curve, those of the whole")
    parser.add_argument("--have", type=int, default=16_000, help="suggest: words of bitext")
    parser.add_argument("--add", type=int, default=8000, help="suggest: words to choose")
    parser.add_argument("--whole", type=int, default=24_000, help="curve: words of bitext")
    given = parser.parse_args()
    corpus = read_corpus(given.corpus, given.direction, given.lines)
    training = TRAINING.model_copy(
        update=dict.fromkeys(["updates", "validate_every"], given.updates)
    )
    trainings = [training.model_copy(update={"seed": seed}) for seed in given.seeds]
    with TemporaryDirectory() as workspace, chdir(workspace):
        if given.measure == "suggest":
            measure_suggest(corpus, trainings, given.have, given.add)
        else:
            measure_curve(corpus, trainings, given.whole)
    print(f"{time.process_time():.0f} CPU seconds")


def read_corpus(corpus: Path, direction: Direction, lines: int | None) -> Corpus:
    """With one pair for each source sentence."""
    names = (str(direction), f"{direction.target}-{direction.source}")
    folder = next(x for name in names if (x := corpus.resolve() / "parallel" / name).is_dir())
    sides = (read_lines(folder / f"train.{each}") for each in direction.languages)
    rows = list(zip(*sides, strict=True))[:lines]
    distinct = {key: row for row in rows if (key := matching_key(row[0]))}
    return Corpus(folder, direction, list(distinct.values()))


def first_words(rows: list[Row], words: int) -> list[Row]:
    return [rows[x] for x in within_words(range(len(rows)), [row[0] for row in rows], words)]


def measure_suggest(corpus: Corpus, trainings: list[Training], have: int, add: int) -> None:
    print("seed  test chrF  gain by chance  gain by suggest", flush=True)
    gains = []
    for training in trainings:
        rows = corpus.shuffled(training.seed)
        sources, size = [row[0] for row in rows], len(first_words(rows, have))
        bitext, hidden, pool = rows[:size], rows[size:], sources[size:]
        before = corpus.chrf("test", bitext, training)
        chance, ours = (
            corpus.chrf(
                "test", bitext + [hidden[x] for x in within_words(order, pool, add)], training
            )
            - before
            for order in (range(len(pool)), most_useful_first(pool, sources[:size]))
        )
        gains.append((chance, ours))
        print(f"{training.seed:4}{before:11.2f}{chance:16.2f}{ours:17.2f}", flush=True)
    chance, ours = map(fmean, zip(*gains, strict=True))
    ratio = f", which is {ours / chance:.2f} times as much" if chance > 0 else ""
    print(f"mean{chance:27.2f}{ours:17.2f}{ratio}")
    if len(gains) > 1:
        error = stdev(b - a for a, b in gains) / len(gains) ** 0.5
        print(f"The difference is {ours - chance:.2f}, with a standard error of {error:.2f}.")


def measure_curve(corpus: Corpus, trainings: list[Training], words: int) -> None:
    for training in trainings:
        whole = first_words(corpus.shuffled(training.seed), words)
        half = whole[: len(whole) // 2]
        curve = corpus.run(f"curve-{corpus.direction}", half, scaled(training, 0.5)).measured
        expected = forecast(curve, len(whole) - len(half))
        found = corpus.chrf("dev", whole, training)
        verdict = "inside" if expected.low <= found <= expected.high else "OUTSIDE"
        print(
            f"seed {training.seed}: {', '.join(f'{x.chrf:.1f} at {x.pairs:,}' for x in curve)}; "
            f"forecast {expected.chrf:.1f} ({expected.low:.1f} to {expected.high:.1f}); "
            f"found {found:.1f}, {verdict}",
            flush=True,
        )


if __name__ == "__main__":
    main()
