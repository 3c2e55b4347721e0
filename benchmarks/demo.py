"""The demo beside another checkout's: a whole run, and then the commands with nothing to do."""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from turns import THIS_CHECKOUT, in_turns

from teachback.evaluation.tables import aligned

IDLE_ROUNDS = 5


def final_bleu(folder: Path) -> str:
    """Its mean on the test set, from the summary that a run prints."""
    table = (folder / "reports/summary.txt").read_text(encoding="utf-8").partition("\ntest BLEU")[2]
    heading, *rows = (line.split() for line in table.splitlines())
    return next(row for row in rows if row[0] == "final")[1 + heading.index("mean")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout that runs with these same libraries")
    checkouts = [parser.parse_args().other.resolve(), THIS_CHECKOUT]
    with TemporaryDirectory() as work:
        workspaces = {each: Path(work, f"demo-{number}") for number, each in enumerate(checkouts)}
        in_turns(workspaces, "teachback", "init", ".", "--profile", "demo")
        times = {"whole run": in_turns(workspaces, "teachback", "run")}
        for command in ("teachback run", "dvc repro"):
            idle = [in_turns(workspaces, *command.split()) for _ in range(IDLE_ROUNDS)]
            times[f"{command}, with nothing to do"] = list(map(median, zip(*idle, strict=True)))
        rows = [[x, f"{a:.1f} s", f"{b:.1f} s", f"{b / a:.2f}"] for x, (a, b) in times.items()]
        scores = ["final's test BLEU", *map(final_bleu, workspaces.values()), ""]
    print(aligned([["The demo", "other", "this", "ratio"], *rows, scores]))


if __name__ == "__main__":
    main()
