"""Runs what `init` writes on a task with published scores, and prints ours beside them."""

import argparse
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import psutil
from sacrebleu.metrics import BLEU, CHRF

from teachback import Translator
from teachback.corpus.folder import read_lines
from teachback.evaluation.tables import aligned

MOSES_ENTITIES = str.maketrans({"&": "&amp;", "'": "&apos;", '"': "&quot;"})


@dataclass(frozen=True)
class Task:
    metric: str
    hours: float
    scores: dict[str, dict[str, float]]  # by the folder of a test set, then by direction
    is_tokenised: bool = False  # by Moses, and scored on those tokens

    @property
    def directions(self) -> list[str]:
        return list(dict.fromkeys(each for own in self.scores.values() for each in own))


# docs/results.md credits each.
TASKS = [
    Task(
        "BLEU",
        hours=2.5,
        scores={
            "parallel/chr-en": {"chr-en": 15.8, "en-chr": 12.7},
            "out-of-domain": {"chr-en": 6.5, "en-chr": 5.0},
        },
    ),
    Task("BLEU", hours=1.5, scores={"parallel/en-de": {"en-de": 41.0}}, is_tokenised=True),
    Task(
        "chrF",
        hours=2.5,
        scores={
            f"parallel/es-{language}": {f"es-{language}": score}
            for language, score in {"bzd": 13.0, "cni": 23.6, "hch": 25.4, "shp": 29.4}.items()
        },
    ),
]


def cpu_hours(folder: Path, *arguments: object) -> float:
    """Of a command. Its stages are forked by a server that nobody waits for, so they are polled."""
    command = [sys.executable, "-m", "teachback", *map(str, arguments)]
    process, seconds = psutil.Popen(command, cwd=folder), 0.0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
            tree = [process, *process.children(recursive=True)]
            seconds = max(seconds, sum(sum(each.cpu_times()[:4]) for each in tree))
            process.wait(timeout=5)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return seconds / 3600


def score(task: Task, translator: Translator, folder: Path, direction: str) -> float:
    source, target = direction.split("-")
    sources, references = (list(read_lines(folder / f"test.{x}")) for x in (source, target))
    lines = translator.translate(sources, source=source, target=target)
    if task.is_tokenised:
        lines = [line.translate(MOSES_ENTITIES) for line in lines]
    bleu = BLEU(tokenize="none" if task.is_tokenised else "13a", force=True)
    return (CHRF() if task.metric == "chrF" else bleu).corpus_score(lines, [references]).score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="ChrEn, Multi30k or AmericasNLP 2021")
    parser.add_argument("folder", type=Path, help="a new one, for the workspace and the export")
    parser.add_argument("--hours", type=float, help="for `init` (default: the task's own)")
    options = parser.parse_args()
    corpus, folder = options.corpus.resolve(), options.folder.resolve()
    task = next((x for x in TASKS if all((corpus / each).is_dir() for each in x.scores)), None)
    if not task:
        layouts = "; or ".join(", ".join(each.scores) for each in TASKS)
        parser.error(f"{corpus} is none of the tasks; it needs the folders {layouts}")

    folder.mkdir(parents=True)
    budget = "--directions", ",".join(task.directions), "--hours", options.hours or task.hours
    cpu_hours(folder, "init", "workspace", "--corpus", corpus, *budget)
    hours = cpu_hours(folder / "workspace", "run")
    cpu_hours(folder / "workspace", "export", folder / "export", "--force")

    translator = Translator(folder / "export")
    scores = {
        f"{direction}, {name}": (score(task, translator, corpus / name, direction), published)
        for name, own in task.scores.items()
        for direction, published in own.items()
    }
    if len(task.directions) == len(scores) > 1:
        scores["mean"] = tuple(map(fmean, zip(*scores.values(), strict=True)))
    rows = [[name, *(f"{each:.1f}" for each in both)] for name, both in scores.items()]
    print(aligned([[f"Test {task.metric}", "Ours", "Published"], *rows]))
    print(f"The run took {hours:.2f} CPU hours.")


if __name__ == "__main__":
    main()
