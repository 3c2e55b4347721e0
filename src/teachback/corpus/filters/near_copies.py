"""Finds test sentences that training text all but contains."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import chain

import regex

from teachback.corpus.parallel import ROWS_AT_ONCE, InProcesses
from teachback.corpus.samples import batched
from teachback.corpus.scripts import UNSPACED_CLASS

_RUN_WORDS = 4
_SHARE_OF_RUNS = 0.5
# Scripts without spaces count by the character.
WORD = regex.compile(
    rf"[{UNSPACED_CLASS}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_CLASS}]]+", regex.VERSION1
)


def with_near_copies(
    sentences: Iterable[str], training: Iterable[str], processes: int = 1
) -> set[str]:
    """Those of which one training line has at least half of the runs of four words."""
    search = InProcesses(partial(_Search, list(sentences)), processes)
    return set(chain.from_iterable(search(batched(training, ROWS_AT_ONCE))))


class _Search:
    def __init__(self, sentences: Iterable[str]) -> None:
        self._runs_of = {sentence: _runs(sentence) for sentence in sentences}
        self._holders = defaultdict(list)
        for sentence, runs in self._runs_of.items():
            for run in runs:
                self._holders[run].append(sentence)

    def __call__(self, lines: list[str]) -> set[str]:
        found, holders = set(), self._holders
        for line in lines:
            if shared := _runs(line) & holders.keys():
                for sentence, count in Counter(x for run in shared for x in holders[run]).items():
                    if count >= _SHARE_OF_RUNS * len(self._runs_of[sentence]):
                        found.add(sentence)
        return found


def _runs(text: str) -> set[tuple[str, ...]]:
    words = WORD.findall(text.casefold())
    return set(zip(*(words[start:] for start in range(_RUN_WORDS)), strict=False))
