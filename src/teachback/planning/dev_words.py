"""What the words of dev say about a recipe."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

from teachback.config.languages import Pair
from teachback.config.schema import Config
from teachback.config.sources import Limits, Source
from teachback.corpus.filters.near_copies import WORD
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request
from teachback.corpus.readers.sources import SourceSide, read_source
from teachback.errors import UserError

_MOST_LINES = 50_000  # of each source

_WEIGHTS = np.linspace(0.01, 0.99, 99)

_Row = list[list[str]]  # each language's words


@dataclass(frozen=True)
class DevWords:
    """Of its translations."""

    copied: float = 0  # the share that the bitext lacks and the source has: names, numbers, loans
    like_monolingual: float | None = None  # from 0 to 1, or None if either text is missing


def dev_words(config: Config, workspace: Path) -> DevWords:
    """The mean over the directions that have a dev set of their own.

    One that is drawn from the bitext does not say what will be translated.
    """
    data = config.data
    pairs = [x for x in dict.fromkeys(data.primary_directions.values()) if data.pairs[x].dev]
    found = [each for pair in pairs for each in _of(pair, config, workspace)] or [DevWords()]
    likenesses = [x.like_monolingual for x in found if x.like_monolingual is not None]
    return DevWords(fmean(x.copied for x in found), fmean(likenesses) if likenesses else None)


def _of(pair: Pair, config: Config, workspace: Path) -> Iterator[DevWords]:
    data = config.data
    parts = data.pairs[pair].dev or [], data.pairs[pair].train
    dev, bitext = (list(_rows(each, pair.languages, workspace)) for each in parts)
    for target in (x.target for x, own in data.primary_directions.items() if own == pair):
        side = pair.languages.index(target)
        seen = Counter(word for row in bitext for word in row[side])
        text = _rows(data.monolingual.get(target, []), (target,), workspace)
        monolingual = Counter(word for (words,) in text for word in words)
        words = [word for row in dev for word in row[side]]
        copied = sum(x not in seen and x in row[1 - side] for row in dev for x in row[side])
        yield DevWords(copied / max(1, len(words)), _likeness(words, seen, monolingual))


def _likeness(words: list[str], bitext: Counter[str], monolingual: Counter[str]) -> float | None:
    """The monolingual text's weight in the mixture of word frequencies that best predicts dev."""
    counts = [(bitext[x], monolingual[x]) for x in words if x in bitext or x in monolingual]
    if not (counts and bitext and monolingual):
        return None
    chances = np.array(counts) / [bitext.total(), monolingual.total()]
    return float(max(_WEIGHTS, key=lambda weight: np.log(chances @ [1 - weight, weight]).sum()))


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
