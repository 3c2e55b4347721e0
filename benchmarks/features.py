"""Times the commands, `dvc repro`, Python and HTTP, on some lines and on 10 and 100 times as many.

It exits with 1 if a feature's time grows faster than its input. Run it on an idle machine.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
from generated_text import spliced
from sample_documents import WRITERS
from serve import serving

import teachback
from teachback.corpus.folder import Row, read_lines, write_lines
from teachback.evaluation.tables import aligned

SCALES = (1, 10, 100)
MOST_GROWTH = 13  # for ten times the input, on a machine whose speed drifts
PAIRS_A_LINE = 20  # a bitext is larger than a document
TEXTS_A_REQUEST = 100

Features = Iterator[tuple[str, Callable[[], object]]]


@dataclass(frozen=True)
class Inputs:
    export: Path
    pair: str
    rows: list[Row]
    bitext: list[Row]
    folder: Path

    @property
    def lines(self) -> list[str]:
        return [source for source, _ in self.rows]

    @property
    def direction(self) -> dict[str, str]:
        return dict(zip(("source", "target"), self.pair.split("-"), strict=True))

    def file(self, name: str, lines: list[str]) -> Path:
        write_lines(path := self.folder / name, lines)
        return path

    def table(self, name: str, rows: list[Row]) -> Path:
        return self.file(name, ["\t".join(row) for row in [self.pair.split("-"), *rows]])

    def command(self, *words: object, inside: str = ".") -> Callable[[], object]:
        command = [sys.executable, "-m", *map(str, words)]
        return partial(_run, command, self.folder / inside)


def _run(command: list[str], folder: Path) -> None:
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if ended.returncode:
        sys.exit(f"`{' '.join(command[2:])}` failed: {ended.stderr}")


def translating(given: Inputs) -> Features:
    model = "--model", given.export, "--to", given.direction["target"]
    translate = partial(given.command, "teachback", "translate", *model)
    for suffix, write in WRITERS.items():
        write(given.lines, path := given.folder / f"text.{suffix}")
        yield f"translate .{suffix}", translate(path)
    terms = {source.split()[-1]: target.split()[-1] for source, target in given.rows}
    for flag, file in {
        "glossary": given.table("terms.tsv", list(terms.items())),
        "memory": given.table("memory.tsv", given.bitext[::2]),
        "review": "review.xlsx",
    }.items():
        yield f"translate --{flag}", translate("text.txt", f"--{flag}", file, "--output", flag)


def preparing(given: Inputs) -> Features:
    source, target = given.pair.split("-")
    bitext, run = given.table("bitext.tsv", given.bitext), partial(given.command, "teachback")
    yield "preview", run("preview", bitext, "--langs", source, target)
    references = given.file("references.txt", [text for _, text in given.rows])
    yield "score", run("score", "--ref", references, "--lang", target, "text.txt")
    for name, command in {
        "run": ["teachback", "run", "--until", "report-data"],
        "dvc repro": ["dvc", "repro", "report-data"],
    }.items():
        yield "init", run("init", name, "--pairs", given.pair, "--bitext", bitext)
        yield f"{name}, to the cleaned text", given.command(*command, inside=name)
        yield f"{name}, with nothing to do", given.command(*command, inside=name)
    yield "plan", run("plan", "--no-estimate", inside="run")
    yield "dropped", run("dropped", inside="run")
    wanted = "--from", source, "--lines", len(given.rows) // 5
    yield "suggest", run("suggest", given.folder / "text.txt", *wanted, inside="run")


def in_python(given: Inputs) -> Features:
    translator = teachback.Translator(given.export, **given.direction)
    yield "Translator.translate", partial(translator.translate, given.lines)
    yield "Translator.translate, as one line", partial(translator.translate, " ".join(given.lines))
    translator = translator.with_memory(given.folder / "memory.tsv")
    yield (
        "Translator.review, with near matches",
        partial(translator.review, given.lines, near_matches=True),
    )
    references = [text for _, text in given.rows]
    yield (
        "teachback.score",
        partial(teachback.score, given.lines, references, language=given.direction["target"]),
    )


def over_http(given: Inputs, url: str) -> Features:
    def texts() -> None:
        for start in range(0, len(given.lines), TEXTS_A_REQUEST):
            body = {"q": given.lines[start : start + TEXTS_A_REQUEST], **given.direction}
            requests.post(f"{url}/translate", json=body).raise_for_status()

    def document() -> None:
        files = {"file": ("text.docx", (given.folder / "text.docx").read_bytes())}
        requests.post(f"{url}/translate_file", given.direction, files=files).raise_for_status()

    yield "POST /translate", texts
    yield "POST /translate_file", document


def times(given: Inputs, url: str) -> dict[str, float]:
    seconds = {}
    for features in (translating(given), preparing(given), in_python(given), over_http(given, url)):
        for name, use in features:
            started = time.perf_counter()
            use()
            seconds[name] = time.perf_counter() - started
            print(f"{name}, {len(given.rows):,}: {seconds[name]:.2f} s", file=sys.stderr)
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path, help="a quick one, or its decoding hides the rest")
    parser.add_argument("corpus", type=Path, help="as for `teachback init --corpus`")
    parser.add_argument("--pair", default="en-ha")
    parser.add_argument("--lines", type=int, default=20, help="in the smallest input")
    options = parser.parse_args()
    export, stem = options.export.resolve(), options.corpus / "parallel" / options.pair / "train"
    sides = (read_lines(stem.with_suffix(f".{each}")) for each in options.pair.split("-"))
    real, found = list(zip(*sides, strict=True)), []
    with serving(export) as (_, url):
        for count in (options.lines * each for each in SCALES):
            rows = list(dict(spliced(real, count * (PAIRS_A_LINE + 1))).items())
            with TemporaryDirectory() as name:
                given = Inputs(export, options.pair, rows[:count], rows[count:], Path(name))
                found.append(times(given, url))

    growth = {name: found[-1][name] / found[-2][name] for name in found[0]}
    heading = ["Seconds", *(f"{options.lines * each:,} lines" for each in SCALES), "last ratio"]
    table = [[x, *(f"{each[x]:.2f}" for each in found), f"{growth[x]:.1f}"] for x in growth]
    print(aligned([heading, *table]))
    return int(max(growth.values()) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
