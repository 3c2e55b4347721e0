"""The text that every peer gets: one pair, prepared and encoded by the pipeline."""

from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import torch

from stage_runs import Quiet, pair_sources, run
from teachback.config.languages import Direction
from teachback.config.models import Architecture, Runtime, Training
from teachback.corpus.folder import read_column
from teachback.corpus.vocabulary import Tokens, Vocabulary
from teachback.pipeline import layout
from teachback.stages.job import Context
from teachback.stages.train.baseline import TrainBaseline
from teachback.training.device import product_precision


@dataclass(frozen=True)
class Task:
    direction: Direction
    folder: Path

    @classmethod
    def prepare(cls, corpus: Path, pair: str, pieces: int, work: Path) -> "Task":
        (folder := work / f"{pair}-{pieces}").mkdir(parents=True, exist_ok=True)
        data = {"pairs": {pair: pair_sources(corpus, pair)}}
        # BPE can fill a large vocabulary from little text.
        vocabulary = {"pair_size": pieces, "algorithm": "bpe" if pieces > 8000 else "unigram"}
        with chdir(folder):
            run({"data": data, "vocabulary": vocabulary}, f"vocab-{pair}")
        return cls(Direction.parse(pair), folder)

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.folder / layout.VOCABULARIES / f"{self.direction}.model")

    @property
    def train(self) -> Path:
        return self.folder / layout.CORPORA / "bitext" / str(self.direction)

    @property
    def dev(self) -> Path:
        return self.folder / layout.HELD_OUT / str(self.direction) / "dev"

    def encoded(self, folder: Path) -> list[list[Tokens]]:
        """The sources, and the targets."""
        languages = self.direction.languages
        return [self.vocabulary.encode(read_column(folder, each)) for each in languages]

    def batch_tokens(self, target_tokens: float) -> int:
        """Our `batch_tokens` that gives, on average, so many target tokens an update."""
        pairs = [(len(x) + 1, len(y) + 1) for x, y in zip(*self.encoded(self.train), strict=True)]
        sizes = [max(pair) for pair in pairs]
        overshoot = sum(size * size for size in sizes) / sum(sizes) / 2  # of the last example
        return round(target_tokens * sum(sizes) / sum(y for _, y in pairs) - overshoot)

    def job(self, shape: Architecture, training: Training, out: Path, engine: str) -> TrainBaseline:
        return TrainBaseline(
            direction=self.direction,
            bitext=self.train,
            dev=self.dev,
            vocabulary=self.vocabulary.path,
            architecture=shape,
            training=training,
            engine=engine,
            out=out,
        )


# In float32, as the peers are.
TWO_CORES = Runtime(device="cpu", threads=2, mixed_precision=False)
HAS_BFLOAT16 = product_precision(Runtime(device="cpu"), Architecture()) == torch.bfloat16
IN_BFLOAT16 = " in bfloat16"  # after a peer's name


def new_context(folder: Path, runtime: Runtime = TWO_CORES, events: Quiet | None = None) -> Context:
    (folder / "scratch").mkdir(parents=True, exist_ok=True)
    return Context(events or Quiet(), folder / "scratch", folder / "resume", runtime)
