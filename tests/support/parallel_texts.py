"""A made-up text and its translation, with enough words and lengths to be aligned by."""

import random
from dataclasses import dataclass
from itertools import accumulate

import docx

from support import toy
from teachback.config.sources import Limits, Reading
from teachback.corpus.samples import batched
from teachback.corpus.sources.raw_text import RawFiles, RawSource

_WORDS = 800
_ZIPF = list(accumulate(1 / rank for rank in range(1, _WORDS + 1)))


def _vocabulary(letters):
    rng = random.Random(letters)
    return ["".join(rng.choices(letters, k=rng.randint(4, 8))) for _ in range(_WORDS)]


_FIRST, _SECOND = _vocabulary("abcdefghijklm"), _vocabulary("nopqrstuvwxyz")


def sentence_pairs(count, seed=0, shortest=4, longest=30):
    """The sides share no letter. A translation has its words in another order, and lacks some."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        words = rng.choices(range(_WORDS), cum_weights=_ZIPF, k=rng.randint(shortest, longest))
        kept = rng.sample(words, round(len(words) * rng.uniform(0.8, 1)))
        sides = (_FIRST[x] for x in words), (_SECOND[x] for x in kept)
        rows.append(tuple(" ".join(side).capitalize() + "." for side in sides))
    return rows


def sides_of(rows):
    return [list(side) for side in zip(*rows, strict=True)]


def write_word(path, sentences):
    """In paragraphs of three."""
    document = docx.Document()
    for paragraph in batched(sentences, 3):
        document.add_paragraph(" ".join(paragraph))
    path.parent.mkdir(parents=True, exist_ok=True)
    document.save(path)


def write_page(path, sentences):
    toy.write(path, (f"<p>{' '.join(paragraph)}</p>" for paragraph in batched(sentences, 3)))


@dataclass
class Read:
    segments: list
    notes: list
    moves: list

    @property
    def pairs(self):
        return [each.texts for each in self.segments if not each.fault]

    @property
    def dropped(self):
        return [(x.place, x.fault, *x.texts) for x in self.segments if x.fault]


def read_bitext(folder, aligns=True, **settings):
    """Of the files in its `en` and `ha`, or else in its `en-ha`."""
    files = [
        RawFiles(folder=folder / name, languages=name.split("-"), reading=Reading(**settings))
        for name in (["en", "ha"] if (folder / "en").exists() else ["en-ha"])
    ]
    source = RawSource(name="train", files=files, limits=Limits(), check_sides=False, aligns=aligns)
    notes, moves = [], []
    segments = list(source.read(folder, notes.append, moved=moves.append))
    return Read(segments, notes, list(map(str, moves)))
