"""These run on the workspace's own store, and with `-m services` on real servers."""

import shutil
import subprocess
from dataclasses import dataclass
from uuid import uuid4

import pytest

from support import toy
from support.tracking import OWN_STORE, SERVERS, Workspace
from support.workspaces import edit_params, make_workspace


@pytest.fixture(scope="session", params=[OWN_STORE, SERVERS])
def servers(request):
    return request.getfixturevalue("services") if request.param == "servers" else None


@pytest.fixture(scope="session")
def new_workspace(servers):
    def make(folder, **changes):
        changes = {
            "data.pairs.en-ha.directions": ["en-ha"],
            "training.updates": 80,
            "training.validate_every": 20,
            "training.warmup_updates": 20,
            "multilingual.objectives": ["mt-dae"],
            "selection.final": "combination",
            "runtime.parallel_stages": 2,
            "tracking": {"project": f"p{uuid4().hex[:8]}"},
            **changes,
        }
        make_workspace(folder, monolingual=["ha"], changes=changes)
        environment = (
            {"MLFLOW_TRACKING_URI": servers.mlflow, **servers.credentials} if servers else {}
        )
        return Workspace(folder, environment)

    return make


@dataclass(frozen=True)
class Moment:
    """What there was after a run."""

    output: str
    run_ids: set
    versions: dict
    bt1: bytes
    translations: list

    @classmethod
    def after(cls, workspace, *command):
        output, outputs = workspace.call(*command), workspace.folder / "outputs"
        assert "MLflow" not in output
        return cls(
            output,
            {run.info.run_id for x in ("runs", "scores", "KD sweep") for run in workspace.runs(x)},
            workspace.versions(),
            (outputs / "corpora/bt1/en-ha/part-1/input.txt").read_bytes(),
            (outputs / "translations/final/test/en-ha.txt").read_text().splitlines(),
        )


@dataclass(frozen=True)
class Story:
    workspace: Workspace
    old_text: bytes
    first: Moment
    rerun: Moment
    second: Moment

    @property
    def sources(self):
        return (self.workspace.folder / "corpus/parallel/en-ha/test.en").read_text().splitlines()


@pytest.fixture(scope="session")
def story(new_workspace, servers, tmp_path_factory):
    """A run, a rerun, and a run on new monolingual text, each pushed. Do not change it."""
    workspace = new_workspace(tmp_path_factory.mktemp("story") / "first machine")
    folder = workspace.folder
    dev = toy.rows(["en", "ha"], 24, seed="dev")
    toy.write_part(
        folder, "en-ha", "dev", [(f"{toy.MARKUP} {x}", y) for x, y in dev[:12]] + dev[12:]
    )
    url = f"s3://dvc/{workspace.project}" if servers else tmp_path_factory.mktemp("remote")
    with (folder / ".dvc/config").open("a") as config:
        config.write(f"['remote \"store\"']\n    url = {url}\n")
        config.write(f"    endpointurl = {servers.s3}\n" if servers else "")
    workspace.call("dvc", "remote", "default", "store")

    old_text = (folder / "corpus/mono/ha.txt").read_bytes()
    first = Moment.after(workspace, "teachback", "run")
    workspace.call("dvc", "push")
    rerun = Moment.after(workspace, "dvc", "repro")
    toy.write(folder / "corpus/mono/ha.txt", toy.lines("ha", 150, seed="more"))
    second = Moment.after(workspace, "teachback", "run", "--label", "more Hausa")
    workspace.call("dvc", "push")
    return Story(workspace, old_text, first, rerun, second)


@pytest.fixture
def copy(story, servers, tmp_path):
    """Of the story's workspace, published, and free to change."""
    folder = shutil.copytree(story.workspace.folder, tmp_path / "copy")
    workspace = Workspace(folder, story.workspace.environment)
    if servers:
        edit_params(folder, {"tracking.project": f"p{uuid4().hex[:8]}"})
        workspace.teachback("publish")
    return workspace


@pytest.fixture
def clone(servers, tmp_path):
    """Another machine, with an empty store: git's files, and `dvc pull`."""

    def make(original):
        listed = ["git", "ls-files", "-z", "--others", "--exclude-standard", ":!corpus"]
        folder = tmp_path / "second machine"
        for name in subprocess.check_output(listed, cwd=original.folder, text=True).split("\0")[
            :-1
        ]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original.folder / name, folder / name)
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
        if servers:
            edit_params(folder, {"tracking.project": f"p{uuid4().hex[:8]}"})
        workspace = Workspace(folder, original.environment)
        workspace.call("dvc", "pull")
        return workspace

    return make
