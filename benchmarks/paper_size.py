"""The wmt21 profile on generated text, up to the teacher's first updates: time and peak memory.

It is a real `teachback run`, so each stage's figures include DVC's hashing and storing.
"""

import argparse
import re
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from generated_text import spliced
from ruamel.yaml import YAML

from teachback.config.overrides import dump_params
from teachback.corpus.folder import Row, read_lines, write_rows
from teachback.evaluation.tables import aligned

TEACHBACK = [sys.executable, "-m", "teachback"]
UNTIL = ["--until", "report-data", "--until", "multilingual-mt-dae"]
DEV_LINES = 20  # on a CPU, the teacher would take longer over dev than over its updates


@dataclass
class Cost:
    """Of the stages of one kind: their total time, and the most that one of them held."""

    seconds: float = 0
    megabytes: float = 0


def make_workspace(corpus: Path, folder: Path, pairs: int, monolingual: int) -> None:
    subprocess.run(
        [*TEACHBACK, "init", folder, "--profile", "wmt21"], check=True, stdout=sys.stderr
    )
    params: dict[str, Any] = YAML(typ="safe").load(folder / "params.yaml")
    data = params["data"]
    for pair, sources in data["pairs"].items():
        real, languages = corpus / "parallel" / pair, pair.split("-")
        parts = {
            "train": spliced(_rows(real / "train", languages), pairs // len(data["pairs"])),
            "dev": islice(_rows(real / "dev", languages), DEV_LINES),
            "test": _rows(real / "test", languages),
        }
        for part, rows in parts.items():
            write_rows(folder / "text" / pair / part, languages, rows)
            sources[part] = f"text/{pair}/{part}/{{lang}}.txt"
    for language in data["monolingual"]:
        lines = [(line,) for line in read_lines(corpus / "mono" / f"{language}.txt")]
        count = monolingual // len(data["monolingual"])
        write_rows(folder / "text" / "mono", [language], spliced(lines, count))
        data["monolingual"][language] = f"text/mono/{language}.txt"
    params["language_id"]["fasttext_model"] = "bitext"  # lid.176 would be a download
    params["multilingual"]["training"] |= {"updates": 2, "batch_tokens": 1024}
    params["tracking"]["enabled"] = False
    (folder / "params.yaml").write_text(dump_params(params), encoding="utf-8")


def _rows(stem: Path, languages: list[str]) -> list[Row]:
    return list(zip(*(read_lines(stem.with_suffix(f".{x}")) for x in languages), strict=True))


def run(folder: Path) -> dict[str, Cost]:
    """Stages run one at a time, so whatever happens between two starts belongs to the first."""
    costs, kind = defaultdict(Cost), "plan"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with psutil.Popen([*TEACHBACK, "run", *UNTIL], cwd=folder, text=True, **pipes) as process:

        def follow() -> None:
            nonlocal kind
            for line in process.stdout:
                print(line, end="", file=sys.stderr)
                if started := re.match(
                    r"Running stage '(language-id|held-out|report-data|\w+)", line
                ):
                    kind = started[1]

        threading.Thread(target=follow).start()
        then = time.monotonic()
        while process.poll() is None:
            time.sleep(0.2)
            cost, before, then = costs[kind], then, time.monotonic()
            cost.seconds += then - before
            cost.megabytes = max(cost.megabytes, _private_megabytes(process))
    if process.returncode:
        sys.exit("the run failed")
    return costs


def _private_megabytes(root: psutil.Process) -> float:
    """Mapped files are left out: the kernel drops their pages when it needs the room."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for each in [root, *root.children(recursive=True)]:
            memory = each.memory_info()
            total += memory.rss - memory.shared
    return total / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="with the profile's pairs and languages")
    parser.add_argument("--pairs", type=int, default=3_000_000)
    parser.add_argument("--monolingual", type=int, default=10_000_000, help="lines")
    parser.add_argument("--shares", type=float, nargs="+", default=[0.1, 1], help="of those sizes")
    options = parser.parse_args()
    for share in options.shares:
        pairs, lines = round(options.pairs * share), round(options.monolingual * share)
        with TemporaryDirectory() as name:
            make_workspace(options.corpus, folder := Path(name, "wmt21"), pairs, lines)
            costs = run(folder)
        rows = [[kind, f"{x.seconds:,.0f}", f"{x.megabytes:,.0f}"] for kind, x in costs.items()]
        title = f"{pairs:,} pairs, {lines:,} lines"
        print(aligned([[title, "seconds", "peak MB"], *rows]) + "\n", flush=True)


if __name__ == "__main__":
    main()
