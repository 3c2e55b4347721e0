"""What a large glossary and memory add to the CPU time of translating.

python benchmarks/approved_text.py MODEL CORPUS en-ha

No test line is in the memory, since a match would save time. Each glossary is of aligned words and
pairs of words of the training text. The more words it leaves out, the fewer terms a line has.
"""

import argparse
import random
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

from teachback import Translator
from teachback.config.languages import Direction
from teachback.corpus.folder import Row, read_lines, write_lines
from teachback.corpus.lexicon import Lexicon
from teachback.corpus.normalisation import for_training
from teachback.translation.approved_text import GLOSSARY, MEMORY, write_pairs
from teachback.translation.text.glossary import TOKEN, Glossary

TERMS, SEGMENTS = 10_000, 200_000
COMMONEST_WORDS = (500, 2000, 4000)  # left out of each glossary
LINES, ROUNDS = 400, 3


def glossaries_of(train: list[Row]) -> Iterator[list[Row]]:
    pairs = [(TOKEN.findall(source), TOKEN.findall(target)) for source, target in train]
    counts = Counter(word for source, _ in pairs for word in source)
    best = {x: y for x, (y, _) in Lexicon.learn(pairs).best(0.5).items() if (x + y).isalpha()}
    for left_out in COMMONEST_WORDS:
        common = {word for word, _ in counts.most_common(left_out)}
        terms = {source: target for source, target in best.items() if source not in common}
        for first, second in (each for source, _ in pairs for each in pairwise(source)):
            if first in best and second in best and not common.issuperset([first, second]):
                terms[f"{first} {second}"] = f"{best[first]} {best[second]}"
        yield list(terms.items())[:TERMS]


def write_tmx(path: Path, rows: list[Row], direction: Direction) -> None:
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
    units = ("".join(map(variant, direction.languages, map(escape, row))) for row in rows)
    write_lines(path, ["<tmx><body>", *(f"<tu>{each}</tu>" for each in units), "</body></tmx>"])


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("direction", type=Direction.parse)
    given = parser.parse_args()
    direction, text = given.direction, given.corpus / "parallel" / str(given.direction)
    train, test = (
        list(
            zip(
                *(map(for_training, read_lines(text / f"{part}.{x}")) for x in direction.languages),
                strict=True,
            )
        )
        for part in ("train", "test")
    )
    lines, rng = [source for source, _ in test[:LINES]], random.Random(1)
    segments = [tuple(f"{x} {n}" for x in rng.choice(train)) for n in range(SEGMENTS)]
    terms, *_ = glossaries = list(glossaries_of(train))

    with TemporaryDirectory() as name:
        folder = Path(name)
        for file, rows in (("terms.tsv", terms), ("memory.tsv", segments)):
            write_lines(folder / file, map("\t".join, [direction.languages, *rows]))
        write_tmx(folder / "memory.tmx", segments, direction)
        export = shutil.copytree(given.model, folder / "export")
        write_pairs({direction: terms}, export / GLOSSARY)
        write_pairs({direction: segments}, export / MEMORY)
        options = {"threads": 1, "source": direction.source, "target": direction.target}
        load = partial(Translator, **options)
        translators = [plain := load(given.model)]
        for title, work in {
            "the model": partial(load, given.model),
            "the model, and the glossary as TSV": partial(
                load, given.model, glossary=folder / "terms.tsv"
            ),
            "the memory as TSV": partial(plain.with_memory, folder / "memory.tsv"),
            "the memory as TMX": partial(plain.with_memory, folder / "memory.tmx"),
            "an export that ships both": partial(load, export),
        }.items():
            print(f"Loading {title}: {seconds(work):.2f} s")
        for each in glossaries:
            write_pairs({direction: each}, export / GLOSSARY)
            translators.append(load(export))

    rounds = [[seconds(partial(x.translate, lines)) for x in translators] for _ in range(ROUNDS)]
    without, *others = map(median, zip(*rounds, strict=True))
    print(f"Translating {len(lines)} lines with neither: {without:.2f} s")
    for own, taken in zip(glossaries, others, strict=True):
        found = fmean(len(each) for each in map(Glossary(own, direction).find, lines))
        print(
            f"With the memory and {len(own):,} terms, {found:.2f} a line: {taken / without:.2f} x"
        )
    full = translators[-1]
    few = [seconds(partial(full.review, lines[:50], near_matches=x)) for x in (False, True)]
    print(f"Near matches: {20 * (few[1] - few[0]):.0f} ms a line")


if __name__ == "__main__":
    main()
