"""The learnt combiner beside simply choosing among its inputs' candidates (minimum Bayes risk).

It reads a finished workspace, and scores the part of dev that the combiner has not seen.
"""

import argparse
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

from sacrebleu.metrics import CHRF

from teachback.config.models import Runtime
from teachback.corpus.folder import read_column
from teachback.evaluation.metrics import score
from teachback.evaluation.tables import aligned
from teachback.pipeline import layout
from teachback.stages.record import read_record
from teachback.stages.train.combination import TrainCombination
from teachback.translation.text.translator import load_translator

_CHRF = CHRF()


def consensus(candidates: Sequence[str]) -> str:
    """The one with the highest chrF against them all."""
    return max(
        candidates, key=lambda x: sum(_CHRF.sentence_score(x, [y]).score for y in candidates)
    )


def rows(direction: str) -> list[list[str]]:
    job = read_record(layout.record_file(f"combination-{direction}")).job
    assert isinstance(job, TrainCombination)
    sources, references = (list(read_column(job.kept_out_dev, x)) for x in job.direction.languages)
    folders = {"teacher": job.first, "student": job.second, "combination": job.out}
    found = {
        name: load_translator(folder, job.decoding, Runtime()).review(
            sources, job.direction, n_best=job.decoding.beam_size
        )
        for name, folder in folders.items()
    }
    lines = {name: [each.text for each in found[name]] for name in found}
    lines["MBR"] = [
        consensus([each.text for each in (*first.n_best, *second.n_best)])
        for first, second in zip(found["teacher"], found["student"], strict=True)
    ]
    scores = {name: score(lines[name], references, job.direction.target) for name in lines}
    return [[direction, x, f"{y['bleu']:.1f}", f"{y['chrf']:.1f}"] for x, y in scores.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("directions", nargs="+")
    given = parser.parse_args()
    with chdir(given.workspace):
        table = [row for direction in given.directions for row in rows(direction)]
    print(aligned([["", "", "BLEU", "chrF"], *table], left=2))


if __name__ == "__main__":
    main()
