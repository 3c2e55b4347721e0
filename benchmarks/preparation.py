"""Time and memory for ingesting, preparing and tokenising bitext, at several sizes."""

import argparse
import gc
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

from generated_text import spliced

from stage_runs import facts, pair_sources, run, temporary_workspace
from teachback.cli.console import Console
from teachback.cli.main import ALLOCATIONS_BETWEEN_COLLECTIONS
from teachback.config.languages import Direction, Pair
from teachback.config.models import Runtime, Training
from teachback.corpus.folder import read_lines, write_rows
from teachback.corpus.vocabulary import Vocabulary
from teachback.evaluation.tables import aligned
from teachback.pipeline import layout
from teachback.training.data.corpora import TrainingData


def measure(corpus: Path, pair: Pair, size: int, vocabulary: Path) -> list[str]:
    sources, cores = pair_sources(corpus, str(pair)), Runtime().cores
    sides = [read_lines(Path(sources["train"].format(lang=each))) for each in pair.languages]
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)  # as the command line does
    with temporary_workspace():
        write_rows(Path("text"), pair.languages, spliced(list(zip(*sides, strict=True)), size))
        megabytes = sum(path.stat().st_size for path in Path("text").iterdir()) / 1e6
        params = {"data": {"pairs": {str(pair): sources | {"train": "text/{lang}.txt"}}}}

        started = time.monotonic()
        run(params, f"prepare-{pair}")
        prepared = time.monotonic()
        limit = Training().max_sentence_tokens
        data = TrainingData(Vocabulary(vocabulary), limit, Console(), Path(), processes=cores)
        data.genuine("bitext", layout.CORPORA / "bitext" / str(pair), Direction(pair.languages))
        finished = time.monotonic()
        kept = facts(f"prepare-{pair}")["kept"]

    # An upper bound, as if every helper process peaked with this one. Linux counts in KB.
    own, helper = (getrusage(who).ru_maxrss for who in (RUSAGE_SELF, RUSAGE_CHILDREN))
    peak_megabytes = (own + helper * cores) / 1024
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
