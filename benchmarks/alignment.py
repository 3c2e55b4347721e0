"""How well and how fast documents are aligned and slips repaired, on a corpus that we damage.

The corpus's own lines are the truth, so a pair that it has wrong counts against the aligner.
"""

import argparse
import multiprocessing
import random
import re
import tempfile
import time
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain, cycle, groupby, islice
from pathlib import Path

import docx

from teachback.config.sources import Limits
from teachback.corpus.alignment import pairs
from teachback.corpus.alignment.aligner import Aligner
from teachback.corpus.alignment.pairs import ParallelText
from teachback.corpus.folder import Row, read_lines, write_lines
from teachback.corpus.normalisation import matching_key
from teachback.corpus.readers.segments import Segment
from teachback.corpus.samples import batched
from teachback.corpus.sources.raw_text import RawFiles, RawSource
from teachback.evaluation.tables import aligned
from teachback.translation.text.sentences import split_sentences

LINES_A_DOCUMENT, LINES_A_PARAGRAPH = 100, 4
DAMAGED = 0.1
SLIPS = 5


def rows_of(corpus: Path, pair: str, parts: Iterable[str]) -> list[Row]:
    folder, languages = corpus / "parallel" / pair, pair.split("-")
    sides = ([read_lines(folder / f"{part}.{x}") for x in languages] for part in parts)
    return [row for each in sides for row in zip(*each, strict=True)]


def read(folder: Path, pair: str) -> Iterator[Segment]:
    files = [RawFiles(folder=folder / x, languages=[x]) for x in pair.split("-")]
    source = RawSource(name=pair, files=files, limits=Limits(), check_sides=False, aligns=True)
    return source.read(folder)


def damaged(
    rows: list[Row], others: list[Row], changes: int, rng: random.Random
) -> tuple[list[dict[float, str]], list[Row]]:
    """Each side's lines by their positions, and the true pairs.

    Each change deletes a line of one side, merges it with the next, or inserts one before it.
    """
    side, lines, truth = rng.randrange(2), {}, []
    numbered, places = enumerate(rows), set(rng.sample(range(len(rows)), changes))
    for number, row in numbered:
        change = rng.choice(["delete", "merge", "insert"]) if number in places else None
        if change == "insert":
            lines[number - 0.5] = rng.choice(others)[side]
        elif change == "merge" and (following := next(numbered, None)):
            joined = [f"{a} {b}" for a, b in zip(row, following[1], strict=True)]
            joined[side] = f"{row[side].rstrip('.!?')}, {following[1][side]}"
            row = tuple(joined)
        if change != "delete":
            lines[number] = row[side]
            truth.append(row)
    whole = {number: row[1 - side] for number, row in enumerate(rows)}
    return [whole, lines] if side else [lines, whole], truth


def paragraphs(lines: dict[float, str], starts: list[int]) -> Iterator[str]:
    """A line with no full stop, such as a headline, also ends its paragraph."""
    for _, own in groupby(lines, partial(bisect, starts)):
        text = "".join(lines[x] + (" " if lines[x].endswith(".") else "\n") for x in own)
        yield from text.strip().split("\n")


def write_documents(
    folder: Path, pair: str, rows: Iterable[Row], others: list[Row]
) -> Iterator[Row]:
    """Yields the true pairs."""
    rng = random.Random(1)
    for number, own in enumerate(batched(rows, LINES_A_DOCUMENT)):
        starts = sorted(rng.sample(range(len(own)), len(own) // LINES_A_PARAGRAPH))
        sides, truth = damaged(own, others, round(DAMAGED * len(own)), rng)
        for language, lines in zip(pair.split("-"), sides, strict=True):
            path = folder / language / f"{number:06}.docx"
            path.parent.mkdir(parents=True, exist_ok=True)
            document = docx.Document()
            for text in paragraphs(lines, starts):
                document.add_paragraph(text)
            document.save(path)
        yield from truth


def single_sentences(rows: list[Row], pair: str) -> list[Row]:
    """Only for these does the corpus say which sentence goes with which."""
    languages = pair.split("-")
    return [x for x in rows if all(len(y) == 1 for y in map(split_sentences, x, languages))]


def write_clean(folder: Path, pair: str, rows: list[Row]) -> None:
    for side, language in enumerate(pair.split("-")):
        write_lines(folder / language / "text.txt", (row[side] for row in rows))


def write_slipped(folder: Path, pair: str, rows: list[Row]) -> list[Row]:
    sides, truth = damaged(rows, rows, SLIPS, random.Random(1))
    for language, lines in zip(pair.split("-"), sides, strict=True):
        write_lines(folder / language / "text.txt", lines.values())
    return truth


def precision_and_recall(found: Iterable[Segment], truth: list[Row]) -> list[str]:
    """A line of several sentences may rightly come out as several pairs, which together count once.

    Where those do not add up to the true pair, each of them counts as a mistake.
    """
    keys = [tuple(map(matching_key, each.texts)) for each in found if not each.fault]
    wanted = [tuple(map(matching_key, row)) for row in truth]
    true, right, hits, wrong, position = set(wanted), set(), 0, 0, 0
    while position < len(keys):
        for count in range(1, 9):
            joined = tuple(map("".join, zip(*keys[position : position + count], strict=True)))
            if joined in true:
                right.add(joined)
                hits, position = hits + 1, position + count
                break
        else:
            wrong, position = wrong + 1, position + 1
    return [f"{hits / (hits + wrong):.1%}", f"{len(right) / len(true):.1%}"]


def quality(corpus: Path, pair: str) -> list[str]:
    test, train = rows_of(corpus, pair, ["test"]), rows_of(corpus, pair, ["train", "dev"])
    long = list(islice(cycle(train + test), 10_000))
    with tempfile.TemporaryDirectory() as name:
        documents = []
        for kind, rows in {"sentences": single_sentences(test, pair), "all": test}.items():
            truth = list(write_documents(Path(name) / kind, pair, rows, train))
            documents += precision_and_recall(read(Path(name) / kind, pair), truth)
        truth = write_slipped(lines := Path(name) / "lines", pair, long)
        slips = precision_and_recall(read(lines, pair), truth)
        write_clean(lines, pair, long)
        is_same = [x.texts for x in read(lines, pair) if not x.fault] == long
    return [pair, *documents, *slips, "unchanged" if is_same else "changed"]


def scale(corpus: Path, pair: str, kind: str, lines: int) -> list[str]:
    """The training text is repeated. It is timed in a process that has done nothing else."""
    rows, spawn = rows_of(corpus, pair, ["train"]), multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1, spawn) as pool:
        if kind == "sentences":
            work = partial(aligned_sentences, rows, lines)
        else:
            write = write_slipped if kind == "slips" else write_clean
            write(Path(name), pair, list(islice(cycle(rows), lines)))
            work = partial(read, Path(name), pair)
        return [kind, f"{lines:,}", *pool.submit(timed, work).result()]


def aligned_sentences(rows: list[Row], lines: int) -> Iterator[Segment]:
    """Of damaged documents, without the time that reading and splitting them would take."""
    rng = random.Random(1)

    def text(own: list[Row]) -> ParallelText:
        sides, _ = damaged(own, rows, round(DAMAGED * len(own)), rng)
        first, second = ([Segment((x,), "", n) for n, x in enumerate(y.values())] for y in sides)
        return ParallelText(first, second, "", "")

    texts = map(text, batched(islice(cycle(rows), lines), LINES_A_DOCUMENT))
    return chain.from_iterable(pairs.aligned(texts, Aligner()))


def timed(work: Callable[[], Iterator[Segment]]) -> list[str]:
    started = time.process_time()
    kept = sum(not each.fault for each in work())
    seconds = time.process_time() - started
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return [f"{kept:,}", f"{seconds:.1f}", f"{int(peak) / 1024:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for `teachback init --corpus`")
    parser.add_argument("pairs", nargs="+")
    parser.add_argument("--lines", type=int, nargs="+", help="time it at these sizes instead")
    kinds = ["clean", "slips", "sentences"]
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds, help="to time")
    given = parser.parse_args()
    if given.lines:
        header = ["", "lines", "pairs", "CPU seconds", "peak MB"]
        rows = [scale(given.corpus, given.pairs[0], x, n) for x in given.kinds for n in given.lines]
    else:
        measures = (f"{x}: {y}" for x in ("sentences", "all lines", "slips") for y in "PR")
        header = ["", *measures, "clean"]
        rows = [quality(given.corpus, pair) for pair in given.pairs]
    print(aligned([header, *rows]))


if __name__ == "__main__":
    main()
