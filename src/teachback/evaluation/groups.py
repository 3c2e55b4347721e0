"""Scores on parts of a set: its lines grouped by their source, or by a column such as Domain."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path

from pydantic import BaseModel

from teachback.corpus.folder import Row
from teachback.corpus.normalisation import matching_key, normalise
from teachback.corpus.readers.segments import HEADING
from teachback.corpus.sources.raw_text import RawSource
from teachback.errors import UserError
from teachback.evaluation.metrics import score
from teachback.evaluation.translations import Translated

SOURCE = "source"
# A smaller group's score is noise. Pooling also keeps a column of sentences out of the report.
FEWEST_LINES = 10
_POOLED, _BLANK = "(the rest)", "(blank)"

# By the `line_key` of a line, its group under SOURCE and under each column that its file has.
Labels = dict[Row, dict[str, str]]


class GroupScore(BaseModel, frozen=True):
    set: str
    direction: str
    by: str  # SOURCE, or a column
    group: str
    lines: int
    system: str
    bleu: float
    chrf: float


def line_key(languages: Sequence[str], texts: Sequence[str]) -> Row:
    """The same in both directions."""
    return tuple(matching_key(text) for _, text in sorted(zip(languages, texts, strict=False)))


def line_keys(translated: Translated) -> list[Row]:
    rows = zip(translated.text.sources, translated.text.references[0], strict=True)
    return [line_key(translated.direction.languages, row) for row in rows]


def read_labels(
    source: RawSource, name: str, columns: Sequence[str], wanted: Set[Row], scratch: Path
) -> Labels:
    """Of the wanted lines that the source has. It is called `name`."""
    places: dict[str, Row] = {}
    for segment in source.read(scratch):
        if (key := line_key(source.languages, segment.texts)) in wanted:
            places[segment.place] = key
    labels = {key: {SOURCE: name} for key in places.values()}
    for column in columns:
        for place, cell in _cells(source, column, scratch):
            if place in places and cell:
                labels[places[place]][column] = cell
    return labels


def _cells(source: RawSource, column: str, scratch: Path) -> Iterator[tuple[str, str]]:
    """The column is read as if it were the text of a language, by the same readers."""
    files, *others = source.files
    reading = files.reading.model_copy(update={"columns": {files.languages[0]: column}})
    one = files.model_copy(update={"languages": files.languages[:1], "reading": reading})
    table = RawSource(name=source.name, files=[one], limits=source.limits, check_sides=False)
    try:
        for segment in () if others else table.read(scratch):
            if segment.fault != HEADING:
                yield segment.place, normalise(segment.texts[0])
    except UserError:  # it has no such column, which another source of the set may have
        return


def score_groups(
    translated: Translated, labels: Labels, by: str, systems: Sequence[str]
) -> Iterator[GroupScore]:
    """Largest first. There are none unless the lines fall into at least two."""
    groups = _grouped([labels.get(key, {}).get(by, _BLANK) for key in line_keys(translated)])
    for group, lines in groups.items() if len(groups) > 1 else ():
        first, *further = ([each[n] for n in lines] for each in translated.text.references)
        for system in filter(translated.hypotheses.__contains__, systems):
            own = [translated.hypotheses[system][n] for n in lines]
            found = score(own, first, translated.direction.target, further, ("bleu", "chrf"))
            yield GroupScore(
                set=translated.set_name,
                direction=str(translated.direction),
                by=by,
                group=group,
                lines=len(lines),
                system=system,
                bleu=found["bleu"],
                chrf=found["chrf"],
            )


def _grouped(labels: Sequence[str]) -> Mapping[str, list[int]]:
    """Case does not part a group, which is called as its first line has it."""
    alike, groups = defaultdict(list), defaultdict[str, list[int]](list)
    for line, label in enumerate(labels):
        alike[label.casefold()].append(line)
    for lines in sorted(alike.values(), key=len, reverse=True):
        groups[labels[lines[0]] if len(lines) >= FEWEST_LINES else _POOLED] += lines
    return groups
