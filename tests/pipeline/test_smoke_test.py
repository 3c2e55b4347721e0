"""`teachback run --smoke-test`"""

import subprocess
import sys

from support import toy
from support.workspaces import checked, make_workspace, run_without_dvc

LONG = {
    "training.updates": 10**7,
    "multilingual.objectives": ["mt-dae"],
    "data.pairs.en-ha.directions": ["en-ha"],
}


def smoke_test(folder):
    command = [sys.executable, "-m", "teachback", "run", "--smoke-test"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def contents(folder):
    files = (x for x in folder.rglob("*") if x.is_file() and ".teachback/local" not in x.as_posix())
    return {path: path.read_bytes() for path in files}


def test_it_tries_every_stage_on_a_sample_and_changes_nothing(tmp_path):
    folder = make_workspace(
        tmp_path, changes=LONG | {"tracking.enabled": True, "control.enabled": True}
    )
    toy.write(folder / "corpus/mono/ha.txt", toy.lines("ha", 3000, seed=1))
    run_without_dvc(folder, "vocab-en-ha")
    graph, before = checked(folder), contents(folder)

    done = smoke_test(folder)

    assert not done.returncode, done.stderr
    assert all(f"Trying stage '{name}'" in done.stdout for name in graph.stages)
    assert "of 2,000" in done.stderr
    assert contents(folder) == before
    assert not list(folder.glob(".teachback/local/smoke-test*"))


def test_it_names_the_stage_that_would_fail(tmp_path):
    done = smoke_test(make_workspace(tmp_path, changes=LONG | {"vocabulary.pair_size": 50}))
    assert done.returncode == 1
    assert "raise that vocabulary's size" in done.stderr
    assert "the smoke test failed in vocab-en-ha" in done.stderr
