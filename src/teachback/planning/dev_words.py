"""What the words of dev say about a recipe. Only those that the bitext lacks are of interest."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from teachback.config.languages import Direction
from teachback.config.schema import Config
from teachback.config.sources import Limits, Source
from teachback.corpus.filters.near_copies import WORD
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request
from teachback.corpus.readers.sources import SourceSide, read_source
from teachback.errors import UserError

_MOST_LINES = 50_000  # of each source

_Row = list[list[str]]  # each language's words


@dataclass(frozen=True)
class UnseenWords:
    """As shares of the words of dev's translations."""

    copied: float = 0  # from the sentence that was translated: names, numbers and loans
    in_monolingual: float = 0


def unseen_words(config: Config, workspace: Path) -> UnseenWords:
    """The mean over the directions that have a dev set. One that is drawn is like its bitext."""
    data = config.data
    directions = [x for x, pair in data.primary_directions.items() if data.pairs[pair].dev]
    found = [_of(each, config, workspace) for each in directions] or [UnseenWords()]
    return UnseenWords(fmean(x.copied for x in found), fmean(x.in_monolingual for x in found))


def _of(direction: Direction, config: Config, workspace: Path) -> UnseenWords:
    name = config.data.directions[direction]
    pair, side = config.data.pairs[name], name.languages.index(direction.target)
    dev = list(_rows(pair.dev or [], name.languages, workspace))
    seen = {word for row in _rows(pair.train, name.languages, workspace) for word in row[side]}
    text = _rows(config.data.monolingual.get(direction.target, []), (direction.target,), workspace)
    monolingual = {word for (words,) in text for word in words}

    unseen = [(word, row[1 - side]) for row in dev for word in row[side] if word not in seen]
    words = max(1, sum(len(row[side]) for row in dev))
    return UnseenWords(
        sum(word in source for word, source in unseen) / words,
        sum(word in monolingual for word, _ in unseen) / words,
    )


def _rows(sources: Sequence[Source], languages: tuple[str, ...], workspace: Path) -> Iterator[_Row]:
    for source in (each for each in sources if each.path or each.files):
        # `preview` and the run say what is wrong with a file; here it only gives no advice.
        with TemporaryDirectory() as scratch, suppress(UserError):
            sides = [
                SourceSide(
                    [Document((workspace / file.path).resolve(), file.path, Limits())],
                    Request(own, file, Path(scratch), lambda _: None),
                )
                for own, file in source.files_for(languages).items()
            ]
            for each in islice(read_source(sides), _MOST_LINES):
                if not each.fault:
                    yield [WORD.findall(text.casefold()) for text in each.texts]
