"""Scores and times the systems of a finished workspace on its test set, taking turns."""

import argparse
import time
from contextlib import chdir
from pathlib import Path
from statistics import median

from teachback.cli.trials import planned_graph
from teachback.config.languages import Direction
from teachback.config.models import Runtime
from teachback.corpus.scored_sets import MAIN_TEST_SET, read_test_sets
from teachback.evaluation.metrics import score
from teachback.evaluation.tables import aligned
from teachback.translation.translator import load_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("direction", type=Direction.parse)
    parser.add_argument("systems", nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--lines", type=int, help="the first of the test set (default: all)")
    given = parser.parse_args()
    with chdir(given.workspace):
        print(aligned(measure(given.direction, given.systems, given.rounds, given.lines)))


def measure(
    direction: Direction, names: list[str], rounds: int, lines: int | None
) -> list[list[str]]:
    config, graph = planned_graph()
    tests = graph.stages[f"evaluate-{names[0]}"].job.tests[direction]
    text = dict(read_test_sets(tests, direction))[MAIN_TEST_SET]
    sources, references = text.sources[:lines], text.references[0][:lines]
    systems = {
        name: load_system(graph.system(name)[direction], config.decoding, Runtime(threads=1))
        for name in names
    }
    rates: dict[str, list[float]] = {name: [] for name in names}
    bleu = {}
    for _ in range(rounds):
        for name, system in systems.items():
            started = time.process_time()
            translations = system.translate(sources, direction)
            rates[name].append(len(sources) / (time.process_time() - started))
            bleu[name] = score(translations, references, direction.target, names=["bleu"])["bleu"]
    medians = {name: median(each) for name, each in rates.items()}
    return [
        ["system", "BLEU", "lines a CPU second", f"against {names[0]}"],
        *(
            [name, f"{bleu[name]:.1f}", f"{rate:.1f}", f"{rate / medians[names[0]]:.1f} x"]
            for name, rate in medians.items()
        ),
    ]


if __name__ == "__main__":
    main()
