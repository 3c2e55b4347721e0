"""teachback run"""

from teachback.cli.plan import plan
from teachback.pipeline import dvc_commands, layout


def run() -> int:
    plan()
    if dvc_commands.repro():
        return 1
    print("\n" + layout.SUMMARY.read_text(encoding="utf-8"), end="")
    return 0
