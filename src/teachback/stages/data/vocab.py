"""Learns one joint SentencePiece vocabulary."""

from pathlib import Path

from teachback.config.base import added
from teachback.corpus.folder import count_rows
from teachback.corpus.samples import sample_languages
from teachback.corpus.vocabulary import train_vocabulary
from teachback.stages.job import Context, Input, Job, Kind, Output, Result, Role

# One language with a few lines must not cut all the others down to its size.
_BALANCE_FLOOR_LINES = 20_000


class LearntVocabulary(Result, frozen=True):
    size: int
    lines: dict[str, int]  # of each language


class TrainVocabulary(Job):
    kind = Kind("vocab", Role.DATA, version=1)

    text: Input[dict[str, list[Path]]]
    size: int
    algorithm: str
    lines_per_language: int
    source_tags: list[str] = added([])
    seed: int
    out: Output[Path]

    @property
    def pieces_wanted(self) -> int:
        return self.size

    def run(self, context: Context) -> LearntVocabulary:
        available = {
            language: sum(count_rows(folder, language) for folder in folders)
            for language, folders in self.text.items()
        }
        limit = min(self.lines_per_language, max(_BALANCE_FLOOR_LINES, min(available.values())))
        lines = (line for _, line in sample_languages(self.text, limit, self.seed))
        vocabulary = train_vocabulary(
            lines, self.out, self.size, self.algorithm, list(self.text), self.source_tags
        )
        if len(vocabulary) < self.size:
            context.events.note(f"the text fills {len(vocabulary):,} of {self.size:,} pieces")
        used = {language: min(count, limit) for language, count in available.items()}
        return LearntVocabulary(size=len(vocabulary), lines=used)
