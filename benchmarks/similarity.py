"""How well the similarity filter finds pairs that were shifted by one line, and how fast it is."""

import argparse
import time
from pathlib import Path

import numpy as np

from stage_runs import facts, pair_sources, run, temporary_workspace
from teachback.config.outside import Similarity
from teachback.corpus.filters.similarity import SCORE
from teachback.corpus.folder import read_lines, write_rows
from teachback.evaluation.tables import aligned
from teachback.pipeline import layout


def measure(corpus: Path, pair: str, lines: int, model: str) -> list[str]:
    languages, third = pair.split("-"), lines // 3
    first, second = (list(read_lines(corpus / f"parallel/{pair}/train.{x}")) for x in languages)
    is_shifted = np.arange(lines) // third == 1
    rows = [(first[line], second[line + is_shifted[line]]) for line in range(lines)]
    train = {"path": "text/{lang}.txt", "check_alignment": False}  # or it would be repaired
    params = {
        "data": {"pairs": {pair: pair_sources(corpus, pair) | {"train": train}}},
        "filters": {"similarity": {"model": model}},
        "runtime": {"threads": 1},
    }
    with temporary_workspace():
        write_rows(Path("text"), languages, rows)
        run(params, f"ingest-{pair}-train")
        started = time.process_time()
        run(params, f"similarity-{pair}-train")
        seconds = time.process_time() - started
        run(params, f"prepare-{pair}")
        scores = np.fromfile(layout.SIMILARITY / f"{pair}-train", SCORE)
        kept = facts(f"prepare-{pair}")["kept"]
    is_dropped = scores < Similarity(model=model).threshold
    shares = is_dropped[is_shifted].mean(), 1 - is_dropped[~is_shifted].mean()
    return [pair, *(f"{x:.1%}" for x in shares), f"{kept:,}", f"{lines / seconds:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as for `teachback init --corpus`")
    parser.add_argument("pairs", nargs="+")
    parser.add_argument("--lines", type=int, default=900, help="the first of each pair's train")
    parser.add_argument("--model", default="sentence-transformers/LaBSE")
    given = parser.parse_args()
    rows = [measure(given.corpus.resolve(), x, given.lines, given.model) for x in given.pairs]
    header = ["", "shifted, dropped", "others, kept", "after all filters", "pairs a CPU second"]
    print(aligned([header, *rows]))


if __name__ == "__main__":
    main()
