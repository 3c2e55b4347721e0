"""How a pair's test sets are stored: `<set>/<direction>/`, with a column for each reference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from teachback.config.languages import Direction
from teachback.corpus.folder import INPUT, REFERENCE, Row, read_column, write_rows

DEV, MAIN_TEST_SET = "dev", "test"


@dataclass(frozen=True)
class ScoredSet:
    sources: list[str]
    # One list for each translator, blank where that one has no translation. The first is whole.
    references: list[list[str]]


def write_test_set(folder: Path, name: str, direction: Direction, rows: Sequence[Row]) -> None:
    """A row is a source and its references, however many it has."""
    width = max(map(len, rows))
    columns = [INPUT, *(f"{REFERENCE}-{number}" for number in range(1, width))]
    padded = (row + ("",) * (width - len(row)) for row in rows)
    write_rows(folder / name / str(direction), columns, padded)


def read_dev_and_tests(dev: Path, tests: Path, direction: Direction) -> dict[str, ScoredSet]:
    sources, references = (list(read_column(dev, each)) for each in direction.languages)
    return {DEV: ScoredSet(sources, [references]), **dict(read_test_sets(tests, direction))}


def read_test_sets(folder: Path, direction: Direction) -> Iterator[tuple[str, ScoredSet]]:
    """The main set first."""
    for name in sorted(
        (path.name for path in folder.iterdir()), key=lambda n: (n != MAIN_TEST_SET, n)
    ):
        if (own := folder / name / str(direction)).is_dir():
            count = len(list(own.glob(f"{REFERENCE}-*")))
            references = [list(read_column(own, f"{REFERENCE}-{n + 1}")) for n in range(count)]
            yield name, ScoredSet(list(read_column(own, INPUT)), references)
