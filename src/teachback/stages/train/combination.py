"""Trains a combiner on two systems' outputs, and bundles the three models as one system."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from teachback.config.base import added
from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.corpus.folder import (
    INPUT,
    OUTPUT,
    REFERENCE,
    Row,
    count_rows,
    read_column,
    read_rows,
)
from teachback.corpus.samples import sample
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import EOS
from teachback.evaluation.metrics import score
from teachback.stages.job import Context, Input, Kind, Role, SystemPath
from teachback.stages.train.training_job import TRAINING_CHANGE, Trained, TrainingJob
from teachback.training.data.corpora import TrainingData, read_parts
from teachback.training.data.examples import Example, Indices, TranslationTask
from teachback.training.data.mixture import Mixture, Part
from teachback.translation.manifest import MEMBERS, CombinationManifest, copy_system
from teachback.translation.translator import combiner_input, load_system

_LINES_FOR_GAP = 1000


@dataclass(frozen=True)
class Combining:
    is_noised: ClassVar[bool] = False
    name: str
    source: TokenFile | None
    hypotheses: Sequence[TokenFile]
    reference: TokenFile

    def __len__(self) -> int:
        return len(self.reference)

    def sizes(self, indices: Indices) -> Indices:
        inputs = [*self.hypotheses, *([] if self.source is None else [self.source])]
        tagged = np.sum([file.lengths(indices) + 1 for file in inputs], axis=0)
        sizes: Indices = np.maximum(tagged, self.reference.lengths(indices)) + 1
        return sizes

    def example(self, index: int, rng: Generator, progress: float) -> Example:
        source = None if self.source is None else self.source[index]
        tokens = combiner_input([file[index] for file in self.hypotheses], source)
        return Example(TranslationTask.task, [*tokens, EOS], [*self.reference[index], EOS])


class TrainedCombiner(Trained, frozen=True):
    hypothesis_bleu: dict[str, list[float]]  # of its two inputs, on bitext and on dev


class TrainCombination(TrainingJob):
    """Rows here are (source, first hypothesis, second hypothesis, reference)."""

    kind = Kind("combination", Role.TRAINING, version=5, change=TRAINING_CHANGE)
    only_measured_on = ("kept_out_dev",)

    direction: Direction
    first: Input[SystemPath]
    second: Input[SystemPath]
    first_on_bitext: Input[list[Path]]
    second_on_bitext: Input[list[Path]]
    first_on_dev: Input[list[Path]] = added([])  # on both its parts, if `first` is behind an API
    combiner_dev: Input[Path]
    kept_out_dev: Input[Path]
    dev_upsampling: float
    with_source: bool
    decoding: Decoding

    @property
    def directions(self) -> list[Direction]:
        return [self.direction]

    def run(self, context: Context) -> TrainedCombiner:
        data = self.data(context)
        dev_rows = self._translated(self.combiner_dev, context)
        kept_out_rows = self._translated(self.kept_out_dev, context)
        bitext = self.stream("bitext", self._bitext_rows(), data)
        dev = self.stream("dev", dev_rows, data)
        kept_out = self.stream("kept-out dev", kept_out_rows, data)
        data.require_some(bitext.name)
        data.require_some(kept_out.name)

        manifest = CombinationManifest(
            directions=self.directions,
            architecture=self.shape,
            max_sentence_tokens=self.training.max_sentence_tokens,
            with_source=self.with_source,
        )
        mixture = Mixture.of([Part(bitext), Part(dev, self.dev_upsampling)])
        trained = self.fit(data, mixture, [kept_out], manifest, context)
        for name, member in zip(MEMBERS, self.members, strict=True):
            copy_system(member, self.out / name)
        bleu = self._memorisation_gap(kept_out_rows, context)
        return TrainedCombiner(**dict(trained), hypothesis_bleu=bleu)

    @property
    def members(self) -> list[Path]:
        return [self.first, self.second]

    def stream(self, name: str, rows: Iterable[Row], data: TrainingData) -> Combining:
        """The length limit holds for each sentence, so the input may be three times as long."""
        source, *hypotheses, reference = data.encode(name, rows, columns=4)
        return Combining(name, source if self.with_source else None, hypotheses, reference)

    def _bitext_rows(self) -> Iterator[Row]:
        firsts = read_parts(self.first_on_bitext, [INPUT, OUTPUT, REFERENCE])
        seconds = read_parts(self.second_on_bitext, [INPUT, OUTPUT])
        for (source, first, reference), (same, second) in zip(firsts, seconds, strict=True):
            if source != same:
                raise ValueError(f"the hypotheses are not aligned: {source!r} beside {same!r}")
            yield source, first, second, reference

    def _translated(self, folder: Path, context: Context) -> list[Row]:
        pairs = list(read_rows(folder, self.direction.languages))
        sources, references = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        asked = dict(zip((self.combiner_dev, self.kept_out_dev), self.first_on_dev, strict=False))
        hypotheses = [list(read_column(asked[folder], OUTPUT))] if asked else []
        hypotheses += [
            load_system(member, self.decoding, context.runtime).translate(sources, self.direction)
            for member in self.members[len(hypotheses) :]
        ]
        return list(zip(sources, *hypotheses, references, strict=True))

    def _memorisation_gap(self, unseen: list[Row], context: Context) -> dict[str, list[float]]:
        """The members trained on the bitext, so they do better there than they will in use."""
        total = sum(count_rows(part, OUTPUT) for part in self.first_on_bitext)
        seen = list(sample(self._bitext_rows(), total, _LINES_FOR_GAP, seed=0))
        bleu = {}
        for name, rows in (("bitext", seen), ("kept_out_dev", unseen)):
            _, *hypotheses, references = zip(*rows, strict=True)
            bleu[name] = [
                score(each, references, self.direction.target, names=["bleu"])["bleu"]
                for each in hypotheses
            ]
        context.events.note(
            "its inputs score {:.1f} and {:.1f} BLEU on bitext, {:.1f} and {:.1f} on dev".format(
                *bleu["bitext"], *bleu["kept_out_dev"]
            )
        )
        return bleu
