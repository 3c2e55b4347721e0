"""Finds test sentences that training text all but contains."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import regex

from teachback.corpus.scripts import UNSPACED_CLASS

_RUN_WORDS = 4
_SHARE_OF_RUNS = 0.5
# Scripts without spaces count by the character.
_WORD = regex.compile(
    rf"[{UNSPACED_CLASS}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_CLASS}]]+", regex.VERSION1
)


def with_near_copies(sentences: Iterable[str], training: Iterable[str]) -> set[str]:
    """Those of which one training line has at least half of the runs of four words."""
    runs_of = {sentence: _runs(sentence) for sentence in sentences}
    holders = defaultdict(list)
    for sentence, runs in runs_of.items():
        for run in runs:
            holders[run].append(sentence)
    found = set()
    for line in training:
        if shared := _runs(line) & holders.keys():
            for sentence, count in Counter(each for run in shared for each in holders[run]).items():
                if count >= _SHARE_OF_RUNS * len(runs_of[sentence]):
                    found.add(sentence)
    return found


def _runs(text: str) -> set[tuple[str, ...]]:
    words = _WORD.findall(text.casefold())
    return set(zip(*(words[start:] for start in range(_RUN_WORDS)), strict=False))
