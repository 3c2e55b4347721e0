"""Translates one shard of a corpus: back-translation, distillation and hypotheses alike."""

from collections.abc import Iterable, Iterator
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
    read_rows,
    write_rows,
)
from teachback.corpus.sampling import batched, sample, sample_size, shard_range
from teachback.events import Advance
from teachback.stages.job import Context, Facts, Job
from teachback.translation.translator import Translator, load_system

_LINES_SORTED_TOGETHER = 2000


class Decode(Job):
    """Writes untagged, unfiltered, line-aligned text: `output`, `input` and any `reference`."""

    system: Path
    direction: Direction
    text: Path
    has_references: bool
    max_lines: int | None
    seed: int
    shard: int
    shards: int
    decoding: Decoding
    out: Path

    def run(self, context: Context) -> Facts:
        width = 2 if self.has_references else 1
        total = count_rows(self.text, self.direction.source)
        every_row = read_rows(self.text, self.direction.languages[:width])
        lines = shard_range(sample_size(total, self.max_lines), self.shard, self.shards)
        rows = islice(sample(every_row, total, self.max_lines, self.seed), lines.start, lines.stop)

        translator = load_system(self.system, self.decoding, context.runtime)
        with context.events.progress(len(lines), "lines") as advance:
            columns = [OUTPUT, *(INPUT, REFERENCE)[:width]]
            written = write_rows(self.out, columns, self._translated(rows, translator, advance))
        return {"lines": written, "available": total}

    def _translated(
        self, rows: Iterable[Row], translator: Translator, advance: Advance
    ) -> Iterator[Row]:
        for batch in batched(rows, _LINES_SORTED_TOGETHER):
            outputs = translator.translate([row[0] for row in batch], self.direction)
            yield from ((output, *row) for output, row in zip(outputs, batch, strict=True))
            advance(len(batch))
