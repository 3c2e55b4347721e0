"""Encodes a training stage's text into token files, and counts what it leaves out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, compress, islice
from pathlib import Path

from teachback.config.languages import Direction
from teachback.corpus.filters.funnel import Filter, Funnel
from teachback.corpus.filters.machine_output import unfit_output
from teachback.corpus.folder import INPUT, OUTPUT, Row, read_rows
from teachback.corpus.parallel import map_in_order
from teachback.corpus.portions import Portion, read_portions
from teachback.corpus.sampling import batched
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import BT_PIECE, Tokens, Vocabulary, source_piece
from teachback.errors import UserError
from teachback.events import Events
from teachback.training.data.copying import with_stand_ins
from teachback.training.data.examples import Translation
from teachback.training.data.mixture import Part
from teachback.translation.manifest import Prompt

_ROWS_AT_ONCE = 10_000
_WARN_FROM = 0.1
_NO_TAGS = Prompt()


class TrainingData:
    def __init__(
        self,
        vocabulary: Path,
        max_tokens: int,
        events: Events,
        scratch: Path,
        learns_placeholders: bool = False,
    ) -> None:
        self.vocabulary = Vocabulary(vocabulary)
        self.funnels: dict[str, Funnel] = {}
        self._bitexts: dict[Path, list[tuple[Portion, dict[str, TokenFile]]]] = {}
        self._max_tokens, self._learns_placeholders = max_tokens, learns_placeholders
        self.events, self._scratch = events, scratch

    def genuine(
        self, name: str, folder: Path, direction: Direction, prompt: Prompt = _NO_TAGS
    ) -> list[Part]:
        """A part for each run of sources that have the same weight and tag."""
        if folder not in self._bitexts:  # the other direction has the same text
            self._bitexts[folder] = list(self._portions(name, folder, direction))
        parts = []
        for number, (portion, sides) in enumerate(self._bitexts[folder]):
            source, target = (sides[language] for language in direction.languages)
            own = _after(source_piece(portion.tag), prompt) if portion.tag else prompt
            stream = self._stream(_numbered(name, number), source, target, own)
            parts.append(Part(stream, portion.weight))
        return parts

    def dev(
        self, name: str, folder: Path, direction: Direction, prompt: Prompt = _NO_TAGS
    ) -> Translation:
        source, target = self.encode(name, read_rows(folder, direction.languages), columns=2)
        self.require_some(name)
        return self._stream(name, source, target, prompt)

    def back_translated(
        self, name: str, parts: Sequence[Path], is_tagged: bool, prompt: Prompt
    ) -> Translation:
        """The machine's output is the source. The genuine text is the target."""
        genuine, synthetic = self._decoded(name, parts, source_column=1)
        own = _after(BT_PIECE, prompt) if is_tagged else prompt
        return self._stream(name, synthetic, genuine, own)

    def distilled(self, name: str, parts: Sequence[Path], prompt: Prompt = _NO_TAGS) -> Translation:
        genuine, synthetic = self._decoded(name, parts, source_column=0)
        return self._stream(name, genuine, synthetic, prompt)

    def encode(
        self,
        name: str,
        rows: Iterable[Row],
        columns: int,
        find_fault: Filter | None = None,
    ) -> list[TokenFile]:
        """One token file a column. A row with an overlong sentence is dropped, never cut."""
        files = [
            TokenFile(self._scratch / f"{len(self.funnels)}-{column}", len(self.vocabulary))
            for column in range(columns)
        ]
        funnel = self.funnels[name] = Funnel()
        batches = batched(funnel.sift(find_fault, rows) if find_fault else rows, _ROWS_AT_ONCE)
        with ThreadPoolExecutor(2) as pool:  # SentencePiece works while Python reads and writes
            for encoded in map_in_order(pool, self._encode_batch, batches, ahead=2):
                fits = [
                    max(map(len, row)) <= self._max_tokens for row in zip(*encoded, strict=True)
                ]
                funnel.kept += sum(fits)
                funnel.dropped += Counter({"over max_sentence_tokens": fits.count(False)})
                for file, column in zip(files, encoded, strict=True):
                    file.extend(list(compress(column, fits)))
        if funnel.dropped.total() > _WARN_FROM * funnel.read:
            self.events.warn(f"{name}: {funnel}")
        return files

    def require_some(self, name: str) -> None:
        if not self.funnels[name].kept:
            raise UserError(f"{name}: {self.funnels[name]}; raise training.max_sentence_tokens")

    def _encode_batch(self, rows: list[Row]) -> list[list[Tokens]]:
        return [self.vocabulary.encode(column) for column in zip(*rows, strict=True)]

    def _portions(
        self, name: str, folder: Path, direction: Direction
    ) -> Iterator[tuple[Portion, dict[str, TokenFile]]]:
        rows = iter(self._for_training(read_rows(folder, direction.languages), source_column=0))
        for number, portion in enumerate(read_portions(folder)):
            sides = self.encode(_numbered(name, number), islice(rows, portion.lines), columns=2)
            self.require_some(_numbered(name, number))
            yield portion, dict(zip(direction.languages, sides, strict=True))

    def _stream(
        self, name: str, source: TokenFile, target: TokenFile, prompt: Prompt
    ) -> Translation:
        ids = self.vocabulary.ids
        if absent := [piece for piece in prompt.source + prompt.target if piece not in ids]:
            raise UserError(f"the vocabulary has no {absent[0]}; remove vocabulary.frozen_from")
        tags = ([ids[piece] for piece in side] for side in (prompt.source, prompt.target))
        return Translation(name, source, target, *tags)

    def _decoded(self, name: str, parts: Sequence[Path], source_column: int) -> list[TokenFile]:
        rows = self._for_training(read_parts(parts, [INPUT, OUTPUT]), source_column)
        return self.encode(name, rows, 2, unfit_output)

    def _for_training(self, rows: Iterable[Row], source_column: int) -> Iterable[Row]:
        return with_stand_ins(rows, source_column) if self._learns_placeholders else rows


def _after(tag: str, prompt: Prompt) -> Prompt:
    return Prompt(source=[tag, *prompt.source], target=prompt.target)


def _numbered(name: str, number: int) -> str:
    return f"{name}/{number + 1}" if number else name


def read_parts(parts: Sequence[Path], columns: Sequence[str]) -> Iterator[Row]:
    return chain.from_iterable(read_rows(part, columns) for part in parts)
