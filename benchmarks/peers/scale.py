"""What training needs as the corpus grows, and at the paper's size."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from peers.task import Task
from teachback.config.models import Architecture, Training
from teachback.corpus.folder import column_file
from teachback.stages.train.baseline import TrainBaseline

_RUN = (
    "import sys; from pathlib import Path; from teachback.cli.console import Console;"
    "from teachback.stages.train.baseline import *;"
    "TrainBaseline.model_validate_json(sys.argv[1]).run(Context(Console(), Path(), Path('resume')))"
)


def peak_private_megabytes(task: Task, copies: int) -> float:
    """Of a whole training stage, encoding included, on so many copies of the bitext."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        for language in task.direction.languages:
            text = column_file(task.train, language).read_bytes()
            with column_file(folder, language).open("wb") as file:
                file.writelines([text] * copies)
        job = task.job(Architecture(), Training(updates=50), folder / "system", "teachback")
        return _watch(job.model_copy(update={"bitext": folder}), folder)


def _watch(job: TrainBaseline, folder: Path) -> float:
    """Mapped files are left out: the kernel drops their pages when it needs the room."""
    command, peak = [sys.executable, "-c", _RUN, job.model_dump_json()], 0
    with psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as stage:
        while stage.poll() is None:
            memory = stage.memory_info()
            peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.02)
    if stage.returncode:
        raise RuntimeError("the training stage failed")
    return peak / 1e6
