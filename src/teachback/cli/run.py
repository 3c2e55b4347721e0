"""teachback run"""

import subprocess
import sys

from teachback.cli.plan import plan
from teachback.config.loading import load_config
from teachback.pipeline import dvc_commands, layout
from teachback.pipeline.preflight import is_preflight_due
from teachback.pipeline.runner import explain_killed_stages


def run() -> int:
    plan()
    # In a process of its own, which gives the GPU's memory back.
    preflight = [sys.executable, "-P", "-m", "teachback", "preflight"]
    if is_preflight_due(load_config()) and subprocess.run(preflight).returncode:
        return 1
    with explain_killed_stages():
        if dvc_commands.repro():
            return 1
    print("\n" + layout.SUMMARY.read_text(encoding="utf-8"), end="")
    return 0
