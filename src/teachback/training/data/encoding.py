"""Encodes a training stage's text into token files, and counts what it leaves out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, compress
from pathlib import Path

from teachback.config.languages import Direction
from teachback.corpus.filters.funnel import Filter, Funnel
from teachback.corpus.filters.machine_output import unfit_output
from teachback.corpus.folder import INPUT, OUTPUT, Row, read_rows
from teachback.corpus.parallel import map_in_order
from teachback.corpus.sampling import batched
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import BT, Tokens, Vocabulary
from teachback.errors import UserError
from teachback.events import Events
from teachback.training.data.copying import with_stand_ins
from teachback.training.data.examples import Translation

_ROWS_AT_ONCE = 10_000
_WARN_FROM = 0.1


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
        self._max_tokens, self._learns_placeholders = max_tokens, learns_placeholders
        self.events, self._scratch = events, scratch

    def genuine(
        self, name: str, folder: Path, direction: Direction, tags: Sequence[int] = ()
    ) -> Translation:
        rows = self._for_training(read_rows(folder, direction.languages), source_column=0)
        return self._pairs(name, rows, tags)

    def dev(
        self, name: str, folder: Path, direction: Direction, tags: Sequence[int] = ()
    ) -> Translation:
        return self._pairs(name, read_rows(folder, direction.languages), tags)

    def back_translated(
        self, name: str, parts: Sequence[Path], is_tagged: bool, tags: Sequence[int] = ()
    ) -> Translation:
        """The machine's output is the source. The genuine text is the target."""
        genuine, synthetic = self._decoded(name, parts, source_column=1)
        return Translation(name, synthetic, genuine, (BT, *tags) if is_tagged else tags)

    def distilled(self, name: str, parts: Sequence[Path], tags: Sequence[int] = ()) -> Translation:
        genuine, synthetic = self._decoded(name, parts, source_column=0)
        return Translation(name, genuine, synthetic, tags)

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

    def _pairs(self, name: str, rows: Iterable[Row], tags: Sequence[int]) -> Translation:
        source, target = self.encode(name, rows, columns=2)
        self.require_some(name)
        return Translation(name, source, target, tags)

    def _decoded(self, name: str, parts: Sequence[Path], source_column: int) -> list[TokenFile]:
        rows = self._for_training(read_parts(parts, [INPUT, OUTPUT]), source_column)
        return self.encode(name, rows, 2, unfit_output)

    def _for_training(self, rows: Iterable[Row], source_column: int) -> Iterable[Row]:
        return with_stand_ins(rows, source_column) if self._learns_placeholders else rows


def read_parts(parts: Sequence[Path], columns: Sequence[str]) -> Iterator[Row]:
    return chain.from_iterable(read_rows(part, columns) for part in parts)
