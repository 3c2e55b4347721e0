"""A training stage's corpora: filtered, split into subwords, and offered as streams of examples."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path

from teachback.config.languages import Direction
from teachback.corpus.filters.funnel import Filter, Funnel
from teachback.corpus.filters.machine_output import unfit_output
from teachback.corpus.folder import INPUT, OUTPUT, Portion, Row, read_portions, read_rows
from teachback.corpus.parallel import ROWS_AT_ONCE, InProcesses
from teachback.corpus.samples import batched
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import BT_PIECE, Tokens, Vocabulary, source_piece
from teachback.errors import UserError
from teachback.events import Events
from teachback.training.data.examples import TranslationTask
from teachback.training.data.loanwords import Loanwords
from teachback.training.data.mixture import Part
from teachback.training.data.offers import with_offers
from teachback.training.data.stand_ins import with_stand_ins
from teachback.translation.manifest import Prompt

_WARN_FROM = 0.1
_NO_TAGS = Prompt()

_Portions = list[tuple[Portion, dict[str, TokenFile]]]  # each with a file for each language


@dataclass
class TrainingData:
    vocabulary: Vocabulary
    max_tokens: int
    events: Events
    scratch: Path
    learns_placeholders: bool = False
    processes: int = 1
    loanwords: float = 0
    learns_terms: bool = False
    funnels: dict[str, Funnel] = field(default_factory=dict, init=False)  # by stream
    _bitexts: dict[tuple[Path, str | None], _Portions] = field(default_factory=dict, init=False)

    def genuine(
        self, name: str, folder: Path, direction: Direction, prompt: Prompt = _NO_TAGS
    ) -> list[Part]:
        """A part for each run of sources that have the same weight and tag."""
        # The other direction has the same text, unless terms are offered in the source.
        key = folder, direction.source if self.learns_terms else None
        if key not in self._bitexts:
            languages = direction.languages if self.learns_terms else sorted(direction.languages)
            self._bitexts[key] = self._portions(name, folder, languages)
        parts = []
        for number, (portion, files) in enumerate(self._bitexts[key]):
            source, target = files[direction.source], files[direction.target]
            own = _after(source_piece(portion.tag), prompt) if portion.tag else prompt
            stream = self._stream(_numbered(name, number), source, target, own)
            if self.loanwords:
                loanwords = Loanwords.of(source, self.vocabulary, self.loanwords)
                stream = replace(stream, loanwords=loanwords)
            parts.append(Part(stream, portion.weight))
        return parts

    def dev(
        self, name: str, folder: Path, direction: Direction, prompt: Prompt = _NO_TAGS
    ) -> TranslationTask:
        source, target = self.encode(name, read_rows(folder, direction.languages), columns=2)
        self.require_some(name)
        return self._stream(name, source, target, prompt)

    def monolingual(self, name: str, folders: list[Path], language: str) -> TokenFile:
        (text,) = self.encode(name, read_parts(folders, [language]), columns=1)
        return text

    def back_translated(
        self, name: str, parts: list[Path], is_tagged: bool, prompt: Prompt
    ) -> TranslationTask:
        """The machine's output is the source. The genuine text is the target."""
        genuine, synthetic = self._decoded(name, parts, source_column=1)
        own = _after(BT_PIECE, prompt) if is_tagged else prompt
        return self._stream(name, synthetic, genuine, own)

    def distilled(self, name: str, parts: list[Path], prompt: Prompt = _NO_TAGS) -> TranslationTask:
        genuine, synthetic = self._decoded(name, parts, source_column=0)
        return self._stream(name, genuine, synthetic, prompt)

    def encode(
        self, name: str, rows: Iterable[Row], columns: int, find_fault: Filter | None = None
    ) -> list[TokenFile]:
        """One token file a column. A row with an overlong sentence is dropped, never cut."""
        stems = [self.scratch / f"{len(self.funnels)}-{column}" for column in range(columns)]
        files, funnel = [TokenFile.new(stem, len(self.vocabulary)) for stem in stems], Funnel()
        make_encoder = partial(_Encoder, self.vocabulary, self.max_tokens, find_fault)
        for encoded, own in InProcesses(make_encoder, self.processes)(batched(rows, ROWS_AT_ONCE)):
            funnel += own
            for file, column in zip(files, encoded, strict=False):  # none if every row was unfit
                file.extend(column)
        self.funnels[name] = funnel
        if funnel.dropped.total() > _WARN_FROM * funnel.read:
            self.events.warn(f"{name}: {funnel}")
        return files

    def require_some(self, name: str) -> None:
        if not self.funnels[name].kept:
            raise UserError(f"{name}: {self.funnels[name]}; raise training.max_sentence_tokens")

    def _portions(self, name: str, folder: Path, languages: Sequence[str]) -> _Portions:
        rows, portions = self._with_stand_ins(read_rows(folder, languages), source_column=0), []
        for number, portion in enumerate(read_portions(folder)):
            files = self.encode(_numbered(name, number), islice(rows, portion.lines), columns=2)
            self.require_some(_numbered(name, number))
            portions.append((portion, dict(zip(languages, files, strict=True))))
        return portions

    def _decoded(self, name: str, parts: list[Path], source_column: int) -> list[TokenFile]:
        rows = self._with_stand_ins(read_parts(parts, [INPUT, OUTPUT]), source_column)
        return self.encode(name, rows, columns=2, find_fault=unfit_output)

    def _with_stand_ins(self, rows: Iterator[Row], source_column: int) -> Iterator[Row]:
        rows = with_stand_ins(rows, source_column) if self.learns_placeholders else rows
        can_offer = self.learns_terms and not self.vocabulary.cannot_spell("{|}")
        return with_offers(rows, source_column) if can_offer else rows

    def _stream(
        self, name: str, source: TokenFile, target: TokenFile, prompt: Prompt
    ) -> TranslationTask:
        ids = self.vocabulary.ids
        tags, target_tags = ([ids[x] for x in side] for side in (prompt.source, prompt.target))
        return TranslationTask(name, source, target, tags, target_tags)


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


def read_parts(parts: Sequence[Path], columns: Sequence[str]) -> Iterator[Row]:
    return chain.from_iterable(read_rows(part, columns) for part in parts)


def _after(tag: str, prompt: Prompt) -> Prompt:
    return Prompt(source=[tag, *prompt.source], target=prompt.target)


def _numbered(name: str, number: int) -> str:
    return f"{name}/{number + 1}" if number else name
