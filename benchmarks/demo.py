"""The demo beside another checkout's: a whole run, and then a run with nothing to do.

A shared machine's speed drifts within minutes. So the two take turns of a few seconds, and each
is paused while the other has the machine.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from teachback.evaluation.tables import aligned

TURN_SECONDS, IDLE_ROUNDS = 5, 5


def start(checkout: Path, folder: Path, *arguments: str) -> subprocess.Popen[bytes]:
    folder.mkdir(exist_ok=True)
    return subprocess.Popen(
        [sys.executable, "-m", "teachback", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(checkout / "src")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    )


def in_turns(workspaces: dict[Path, Path]) -> list[float]:
    """The seconds that `teachback run` takes in each checkout's workspace."""
    seconds, runs = dict.fromkeys(workspaces, 0.0), {}
    while waiting := [x for x in workspaces if x not in runs or runs[x].returncode is None]:
        for checkout in waiting:
            started = time.monotonic()
            if checkout not in runs:
                runs[checkout] = start(checkout, workspaces[checkout], "run")
            os.killpg((run := runs[checkout]).pid, signal.SIGCONT)
            with suppress(subprocess.TimeoutExpired):
                run.wait(TURN_SECONDS)
            seconds[checkout] += time.monotonic() - started
            if run.returncode is None:
                os.killpg(run.pid, signal.SIGSTOP)
    if any(run.returncode for run in runs.values()):
        sys.exit("a run failed")
    return list(seconds.values())


def final_bleu(folder: Path) -> str:
    """Its mean on the test set, from the summary that a run prints."""
    table = (folder / "reports/summary.txt").read_text(encoding="utf-8").partition("\ntest BLEU")[2]
    heading, *rows = (line.split() for line in table.splitlines())
    return next(row for row in rows if row[0] == "final")[1 + heading.index("mean")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout that runs with these same libraries")
    checkouts = [parser.parse_args().other.resolve(), Path(__file__).resolve().parent.parent]
    with TemporaryDirectory() as work:
        workspaces = {each: Path(work, f"demo-{number}") for number, each in enumerate(checkouts)}
        for checkout, folder in workspaces.items():
            start(checkout, folder, "init", ".", "--profile", "demo").wait()
        whole = in_turns(workspaces)
        idle = [in_turns(workspaces) for _ in range(IDLE_ROUNDS)]
        times = {"whole run": whole, "nothing to do": list(map(median, zip(*idle, strict=True)))}
        rows = [[x, f"{a:.1f} s", f"{b:.1f} s", f"{b / a:.2f}"] for x, (a, b) in times.items()]
        scores = ["final's test BLEU", *map(final_bleu, workspaces.values()), ""]
    print(aligned([["The demo", "other", "this", "ratio"], *rows, scores]))


if __name__ == "__main__":
    main()
