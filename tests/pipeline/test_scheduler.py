"""`teachback run` schedules the stages itself. What it leaves must be what `dvc repro` leaves."""

import shutil
import signal
import subprocess
import sys
from contextlib import chdir
from unittest.mock import Mock

import pytest
from ruamel.yaml import YAML

from support.processes import have_ended, start, wait_until
from support.workspaces import checked, edit_params, make_workspace
from teachback.cli.main import main
from teachback.config.models import Runtime
from teachback.errors import UserError
from teachback.pipeline import layout
from teachback.pipeline.dvc.repo import open_repo
from teachback.pipeline.execution.scheduler import Scheduler
from teachback.planning.progress import RunProgress


class InThisProcess:
    """Stands in for `Workers`, to choose which stage fails and to see which run together."""

    def __init__(self, failing=None):
        self.running, self.together, self._failing = {}, [], failing

    def start(self, name):
        self.running[name] = None
        self.together.append(set(self.running))

    def ask_to_stop(self):
        assert not self.running

    def any_ends_within(self, seconds):
        return True

    def wait(self):
        del self.running[name := next(iter(self.running))]
        return name, 1 if name == self._failing else main(["stage", name])


def schedule(folder, target, workers):
    graph, said = checked(folder), []
    with chdir(folder), open_repo() as repo:
        Scheduler(repo, workers, 2, said.append).run(graph, [target])
    return {line.split("'")[1] for line in said if "Running" in line} - {"check"}


def dvc(folder, *arguments):
    command = [sys.executable, "-m", "dvc", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def stored(folder):
    cache = folder / ".dvc/cache"
    return {path.relative_to(cache) for path in cache.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    changes = {"language_id.default": "none", "data.pairs.en-ha.test": None}
    return make_workspace(tmp_path / "ours", monolingual=[], changes=changes)


def test_the_run_says_how_far_it_is_while_a_long_stage_works(folder, monkeypatch):
    now, said, graph = [0], [], checked(folder)

    class Slow(InThisProcess):
        def any_ends_within(self, seconds):
            now[0] += seconds if "held-out-en-ha" in self.running else 0
            return now[0] not in (60, 120)

    monkeypatch.setattr("teachback.planning.progress.share_done", lambda _: now[0] / 240)
    progress = RunProgress({"held-out-en-ha": 240}, {"held-out-en-ha": set()}, 2, lambda: now[0])
    with chdir(folder), open_repo() as repo:
        Scheduler(repo, Slow(), 2, said.append, progress).run(graph, ["held-out-en-ha"])

    assert [line.split()[3] for line in said if line.startswith("The run is")] == ["25%", "50%"]


def test_the_lock_the_cache_and_the_run_cache_are_dvcs_own(folder, tmp_path):
    theirs = shutil.copytree(folder, tmp_path / "theirs")
    dvc(theirs, "repro", "vocab-en-ha")

    ran = schedule(folder, "vocab-en-ha", workers := InThisProcess())

    ours, expected = (YAML(typ="safe").load(each / "dvc.lock") for each in (folder, theirs))
    assert ours == expected
    assert stored(folder) == stored(theirs)
    assert ran == set(expected["stages"]) - {"check"}
    assert {"ingest-en-ha-train", "ingest-en-ha-dev"} in workers.together
    assert max(map(len, workers.together)) == 2


def test_it_skips_what_is_current_and_restores_what_dvc_has_seen(folder):
    schedule(folder, "vocab-en-ha", InThisProcess())
    first = (folder / layout.VOCABULARIES / "en-ha.model").read_bytes()
    for size, expected in ((400, set()), (300, {"vocab-en-ha"}), (400, set())):
        edit_params(folder, {"vocabulary.pair_size": size})
        assert schedule(folder, "vocab-en-ha", InThisProcess()) == expected
    assert (folder / layout.VOCABULARIES / "en-ha.model").read_bytes() == first


def test_after_a_failure_nothing_starts_but_what_was_running_is_kept(folder):
    with pytest.raises(UserError, match="ingest-en-ha-train did not finish"):
        schedule(folder, "vocab-en-ha", InThisProcess(failing="ingest-en-ha-train"))
    assert list(YAML(typ="safe").load(folder / "dvc.lock")["stages"]) == [
        "check",
        "ingest-en-ha-dev",
    ]


def test_a_long_model_that_little_depends_on_is_not_left_until_last(tmp_path):
    graph = checked(make_workspace(tmp_path, changes={"control.enabled": True}))
    repo = Mock(**{"is_current.return_value": True})

    with chdir(tmp_path):
        Scheduler(repo, InThisProcess(), 2, print).run(graph)

    order = [call.args[0] for call in repo.is_current.call_args_list]
    assert order.index("control-ha-en") < order.index("teacher-bt1") < order.index("baseline-en-ha")


@pytest.mark.parametrize(
    ("settings", "at_once", "threads"),
    [({}, 1, None), ({"parallel_stages": 3}, 3, 2), ({"parallel_stages": 99, "threads": 2}, 4, 2)],
)
def test_stages_share_the_cores(monkeypatch, settings, at_once, threads):
    monkeypatch.setattr("teachback.config.models._machine_cores", lambda: 8)
    runtime = Runtime(**settings).for_each_stage()
    assert (runtime.stages_at_once, runtime.threads) == (at_once, threads)


def test_every_way_of_stopping_a_run_ends_its_stages(tmp_path):
    endless = {"updates": 10**6, "validate_every": 5, "patience": None}
    changes = {"baseline.training": endless, "data.pairs.en-ha.directions": ["en-ha"]}
    folder = make_workspace(tmp_path, monolingual=[], changes=changes)

    def last_save():
        return [x.stat().st_mtime_ns for x in folder.glob(f"{layout.RESUME}/baseline*/*/state*")]

    def terminate_all(run, family):  # as Slurm does
        for each in [run, *family]:
            each.terminate()

    for stop, status, message in [
        (lambda run, _: run.terminate(), 1, "stopped, and saved update"),
        (terminate_all, 1, "stopped, and saved update"),
        (lambda run, _: run.kill(), -signal.SIGKILL, "stopped, and saved update"),
        (lambda _, family: family[-1].kill(), 1, "baseline-en-ha was killed. If that was for"),
    ]:
        before = last_save()
        with start(folder, "run") as run:
            try:
                wait_until(lambda before=before: last_save() != before)
                stop(run, family := run.children(recursive=True))
                _, errors = run.communicate(timeout=60)
            finally:
                run.poll() is None and run.terminate()
        assert (run.returncode, message in errors) == (status, True), errors
        assert "Traceback" not in errors
        wait_until(lambda family=family: have_ended(family), seconds=20)
