"""Translates one shard of a corpus: back-translation, distillation and hypotheses alike."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.corpus.folder import (
    INPUT,
    OUTPUT,
    REFERENCE,
    Row,
    count_rows,
    read_lines,
    read_rows,
    write_lines,
    write_rows,
)
from teachback.corpus.parallel import map_in_order
from teachback.corpus.samples import batched, sample, sample_size, shard_range
from teachback.files import replacing
from teachback.stages.job import (
    Context,
    Input,
    Job,
    Kind,
    Output,
    Result,
    Role,
    SystemPath,
    Translating,
)
from teachback.translation.translator import SentenceTranslator, load_system

_LINES_SORTED_TOGETHER = 2000
_AT_ONCE = 3
_LINES_A_STEP = 200  # of the progress bar


class Decoded(Result, frozen=True):
    lines: int
    available: int


class Decode(Job):
    """Writes untagged, unfiltered, line-aligned text: `output`, `input` and any `reference`."""

    kind = Kind(
        "decode",
        Role.DECODING,
        version=3,
        change="outside teachers get equivalents for the characters that they lack",
    )
    resumes = True

    system: Input[SystemPath]
    direction: Direction
    text: Input[Path]
    has_references: bool
    max_lines: int | None
    seed: int
    shard: int
    shards: int
    decoding: Decoding
    out: Output[Path]

    def run(self, context: Context) -> Decoded:
        translator = load_system(self.system, self.decoding, context.runtime)
        return self.write(lambda rows: self._translated(rows, translator, context.resume), context)

    def write(
        self, translated: Callable[[Iterator[Row]], Iterator[Row]], context: Context
    ) -> Decoded:
        """`translated` puts a translation before each of the shard's rows."""
        width = 2 if self.has_references else 1
        total = count_rows(self.text, self.direction.source)
        every_row = read_rows(self.text, self.direction.languages[:width])
        lines = shard_range(sample_size(total, self.max_lines), self.shard, self.shards)
        rows = islice(sample(every_row, total, self.max_lines, self.seed), lines.start, lines.stop)

        def counted() -> Iterator[Row]:
            with context.events.progress(len(lines), "lines") as advance:
                for batch in batched(translated(rows), _LINES_A_STEP):
                    yield from batch
                    advance(len(batch))

        written = write_rows(self.out, [OUTPUT, *(INPUT, REFERENCE)[:width]], counted())
        return Decoded(lines=written, available=total)

    @property
    def translates(self) -> list[Translating]:
        return [Translating(self.system, self.text, self.decoding, self.max_lines, 1 / self.shards)]

    def summary(self, result: Decoded) -> str:
        return f"translated {result.lines:,} lines"

    def _translated(
        self, rows: Iterable[Row], translator: SentenceTranslator, resume: Path
    ) -> Iterator[Row]:
        """Each batch is saved as it ends, and a later attempt reads it back."""

        def translate(numbered: tuple[int, list[Row]]) -> list[Row]:
            number, batch = numbered
            if not (saved := resume / f"{number}.txt").exists():
                outputs = translator.translate([row[0] for row in batch], self.direction)
                with replacing(saved) as partial:
                    write_lines(partial, outputs)
            return [(output, *row) for output, row in zip(read_lines(saved), batch, strict=True)]

        # Several at once, so that no device waits while a batch ends or the next is encoded.
        pool, batches = ThreadPoolExecutor(_AT_ONCE), batched(rows, _LINES_SORTED_TOGETHER)
        try:
            for batch in map_in_order(pool, translate, enumerate(batches), ahead=_AT_ONCE - 1):
                yield from batch
        finally:
            pool.shutdown(wait=False)  # Ctrl-C should not wait for them
