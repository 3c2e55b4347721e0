"""Time and memory for ingesting, preparing and tokenising bitext, at several sizes.

The text is made from a real pair: each line is the start of one sentence and the end of another,
so lines keep their length and words, and nearly all are distinct.
"""

import argparse
import gc
import random
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

from stage_runs import Quiet, facts, pair_sources, run, temporary_workspace
from teachback.cli.main import ALLOCATIONS_BETWEEN_COLLECTIONS
from teachback.config.languages import Pair
from teachback.config.models import Runtime, Training
from teachback.corpus.folder import Row, read_lines, write_rows
from teachback.evaluation.tables import aligned
from teachback.pipeline import layout
from teachback.training.data.encoding import TrainingData


def spliced(rows: list[Row], count: int) -> Iterator[Row]:
    rng = random.Random(1)
    halves = [[_halves(text) for text in row] for row in rows]
    for _ in range(count):
        starts, ends = rng.choices(halves, k=2)
        yield tuple(f"{a[0]} {b[1]}".strip() for a, b in zip(starts, ends, strict=True))


def _halves(text: str) -> tuple[str, str]:
    words = text.split()
    return " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])


def measure(corpus: Path, pair: Pair, size: int, vocabulary: Path) -> list[str]:
    sources = pair_sources(corpus, str(pair))
    sides = [read_lines(Path(sources["train"].format(lang=each))) for each in pair.languages]
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)  # as the command line does
    with temporary_workspace():
        write_rows(Path("text"), pair.languages, spliced(list(zip(*sides, strict=True)), size))
        megabytes = sum(path.stat().st_size for path in Path("text").iterdir()) / 1e6
        params = {"data": {"pairs": {str(pair): sources | {"train": "text/{lang}.txt"}}}}

        started = time.monotonic()
        run(params, f"prepare-{pair}")
        prepared = time.monotonic()
        data = TrainingData(vocabulary, Training().max_sentence_tokens, Quiet(), Path())
        data.genuine("bitext", layout.CORPORA / "bitext" / str(pair), pair.directions[0])
        finished = time.monotonic()
        kept = facts(f"prepare-{pair}")["kept"]

    # An upper bound, as if every helper process peaked with this one. Linux counts in KB.
    own, helper = (getrusage(who).ru_maxrss for who in (RUSAGE_SELF, RUSAGE_CHILDREN))
    peak_megabytes = (own + helper * Runtime().cores) / 1024
    times = [prepared - started, finished - prepared]
    values = [size, megabytes, kept, *times, size / sum(times), peak_megabytes]
    return [f"{value:,.0f}" for value in values]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder as for `teachback init --corpus`")
    parser.add_argument("--pair", type=Pair.parse, default="en-ha")
    parser.add_argument("--sizes", type=int, nargs="+", default=[500_000, 5_000_000])
    arguments = parser.parse_args()
    corpus, pair = arguments.corpus.resolve(), arguments.pair

    table = [["pairs", "MB", "kept", "prepare s", "tokenise s", "pairs/s", "peak MB"]]
    with temporary_workspace():
        run({"data": {"pairs": {str(pair): pair_sources(corpus, str(pair))}}}, f"vocab-{pair}")
        vocabulary = (layout.VOCABULARIES / f"{pair}.model").resolve()
        for size in arguments.sizes:  # a new process each, so that each has its own peak
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                table.append(pool.submit(measure, corpus, pair, size, vocabulary).result())
    print(aligned(table))


if __name__ == "__main__":
    main()
