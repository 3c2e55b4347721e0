"""Teaches a model to copy the stand-ins, [1] and [2], that it is shown for addresses and tags."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator

import regex

from teachback.corpus.folder import Row
from teachback.translation.text.stand_ins import STAND_IN, WORD_END

_BARE_WORD = regex.compile(r"(?<![^\s(])[\p{L}\p{M}\p{N}]+(?=[.,:;!?)]*(?: |$))")
_MOST_WORDS = 3
_ONE_PAIR_IN = 20


def with_stand_ins(rows: Iterable[Row], source_column: int = 0) -> Iterator[Row]:
    """The same pairs, of which a few have stand-ins."""
    rng = random.Random(0)
    for number, row in enumerate(rows, 1):
        if number % _ONE_PAIR_IN:
            yield row
        else:
            pair = copying_example(row[source_column], row[1 - source_column], rng)
            yield pair[::-1] if source_column else pair


def copying_example(source: str, target: str, rng: random.Random) -> tuple[str, str]:
    """A training pair with stand-ins on both sides, from which a model learns to copy them.

    They replace or enclose words that the two sides share, such as names and numbers, because
    only those are known to correspond. A pair with no such word gets one at its end.
    """
    if not (source and target) or STAND_IN.search(source) or STAND_IN.search(target):
        return source, target
    ours, theirs = (Counter(_BARE_WORD.findall(side)) for side in (source, target))
    shared = [x for x in ours if ours[x] == theirs[x] == 1 and (x.isdigit() or len(x) > 2)]
    chosen = rng.sample(shared, min(len(shared), rng.randint(1, _MOST_WORDS)))
    shown, count = {}, 0
    for word in sorted(chosen, key=shared.index):
        is_enclosed = rng.random() < 0.5
        shown[word] = f"[{count + 1}] {word} [{count + 2}]" if is_enclosed else f"[{count + 1}]"
        count += 1 + is_enclosed

    def rewritten(side: str) -> str:
        if shown:
            return str(_BARE_WORD.sub(lambda word: shown.get(word[0], word[0]), side))
        end = max((each.start() for each in WORD_END.finditer(side)), default=len(side))
        return f"{side[:end]} [1]{side[end:]}"

    return rewritten(source), rewritten(target)
