"""Turns a corpus into a folder of token files, and counts what it leaves out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, TypeAdapter

from teachback.config.base import Settings
from teachback.config.languages import Direction
from teachback.corpus.filters.funnel import Counts, Filter, Funnel
from teachback.corpus.filters.machine_output import unfit_output
from teachback.corpus.folder import INPUT, OUTPUT, Row, read_rows
from teachback.corpus.parallel import ROWS_AT_ONCE, InProcesses
from teachback.corpus.portions import Portion, read_portions
from teachback.corpus.sampling import batched
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import Tokens, Vocabulary
from teachback.training.data.copying import with_stand_ins

_CONTENTS = "tokens.json"


class Corpus(Settings):
    kind: Literal["bitext", "monolingual", "back-translated", "distilled"]
    folders: list[Path]
    languages: list[str] = Field(default_factory=list)  # decoded text has roles for columns

    @classmethod
    def bitext(cls, folder: Path, direction: Direction) -> Self:
        """It is the same for both directions, so that they share their tokens."""
        return cls(kind="bitext", folders=[folder], languages=sorted(direction.languages))

    @classmethod
    def monolingual(cls, folders: list[Path], language: str) -> Self:
        return cls(kind="monolingual", folders=folders, languages=[language])

    @property
    def is_decoded(self) -> bool:
        return self.kind in ("back-translated", "distilled")

    @property
    def columns(self) -> list[str]:
        return [INPUT, OUTPUT] if self.is_decoded else self.languages


class TokenisedPortion(BaseModel, frozen=True):
    portion: Portion
    counts: Counts


_PORTIONS = TypeAdapter(list[TokenisedPortion])


def is_tokenised(folder: Path) -> bool:
    return (folder / _CONTENTS).is_file()


@dataclass(frozen=True)
class Tokeniser:
    vocabulary: Vocabulary
    max_tokens: int
    learns_placeholders: bool = False
    processes: int = 1

    def write(self, corpus: Corpus, out: Path) -> list[TokenisedPortion]:
        out.mkdir(parents=True, exist_ok=True)
        rows = read_parts(corpus.folders, corpus.columns)
        if self.learns_placeholders and corpus.kind != "monolingual":
            rows = with_stand_ins(rows, source_column=int(corpus.kind == "back-translated"))
        portions = read_portions(*corpus.folders) if corpus.kind == "bitext" else [Portion()]
        find_fault, written = unfit_output if corpus.is_decoded else None, []
        for number, portion in enumerate(portions):
            stems = _stems(out, number, corpus)
            _, counts = self.encode(islice(rows, portion.lines), stems, find_fault)
            written.append(TokenisedPortion(portion=portion, counts=counts))
        (out / _CONTENTS).write_bytes(_PORTIONS.dump_json(written))
        return written

    def read(
        self, corpus: Corpus, folder: Path
    ) -> Iterator[tuple[TokenisedPortion, list[TokenFile]]]:
        """What `write` left in that folder, with a file for each of the corpus's columns."""
        for number, each in enumerate(_PORTIONS.validate_json((folder / _CONTENTS).read_bytes())):
            yield each, [TokenFile(x, len(self.vocabulary)) for x in _stems(folder, number, corpus)]

    def encode(
        self, rows: Iterable[Row], stems: Sequence[Path], find_fault: Filter | None = None
    ) -> tuple[list[TokenFile], Counts]:
        """One token file a column. A row with an overlong sentence is dropped, never cut."""
        files, funnel = [TokenFile.new(stem, len(self.vocabulary)) for stem in stems], Funnel()
        make_encoder = partial(_Encoder, self.vocabulary, self.max_tokens, find_fault)
        for columns, own in InProcesses(make_encoder, self.processes)(batched(rows, ROWS_AT_ONCE)):
            funnel += own
            for file, column in zip(files, columns, strict=False):  # none if every row was unfit
                file.extend(column)
        return files, funnel.counts()


@dataclass(frozen=True)
class _Encoder:
    vocabulary: Vocabulary
    max_tokens: int
    find_fault: Filter | None

    def __call__(self, rows: list[Row]) -> tuple[list[list[Tokens]], Funnel]:
        funnel = Funnel()
        fit = funnel.sift(self.find_fault, rows) if self.find_fault else rows
        columns = [self.vocabulary.encode(column) for column in zip(*fit, strict=True)]
        fits = [max(map(len, row)) <= self.max_tokens for row in zip(*columns, strict=True)]
        funnel += Funnel(sum(fits), Counter({"over max_sentence_tokens": fits.count(False)}))
        return [list(compress(column, fits)) for column in columns], funnel


def _stems(folder: Path, portion: int, corpus: Corpus) -> list[Path]:
    return [folder / f"{column}-{portion + 1}" for column in corpus.columns]


def read_parts(parts: Sequence[Path], columns: Sequence[str]) -> Iterator[Row]:
    return chain.from_iterable(read_rows(part, columns) for part in parts)
