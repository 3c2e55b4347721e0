"""The first fetch of a URL or a hub model pins it, in sources.lock."""

import hashlib
import json
import re
import shlex
import shutil

import pytest

from support import hugging_face
from support.events import Listener
from support.tracking import Workspace
from support.workspaces import checked, edit_params, facts, make_workspace, run_without_dvc
from teachback.errors import UserError
from teachback.pipeline.workspace.pins import read_pins

STAGE = "ingest-ha-monolingual"
OLD, NEW = b"ina kwana\n", b"barka da yamma\n"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def workspace(tmp_path, server):
    server.files["/ha.txt?v=1&w=2"] = OLD
    changes = {"data.monolingual.ha": f"{server.url}/ha.txt?v=1&w=2"}
    return Workspace(make_workspace(tmp_path / "first", changes=changes), {})


def pins(workspace):
    with workspace.entered():
        return {name: pin.hash for name, pin in read_pins().items()}


def fingerprint(folder, stage):
    checked(folder)
    return json.loads((folder / "outputs/fingerprints.json").read_bytes())[stage]


def copy_of(workspace):
    return (workspace.folder / "outputs/raw/ha-monolingual/ha/ha.txt").read_bytes()


def test_a_changed_url_is_refused_with_the_command_that_accepts_it(workspace, server):
    folder, (path,) = workspace.folder, server.files
    unpinned = fingerprint(folder, STAGE)
    run_without_dvc(folder, STAGE)
    assert pins(workspace) == {server.url + path: sha256(OLD)}
    assert fingerprint(folder, STAGE) == unpinned

    server.files[path] = NEW
    with pytest.raises(UserError, match="has changed since it was first fetched") as raised:
        run_without_dvc(folder, STAGE)
    workspace.teachback(*shlex.split(str(raised.value).partition("one: teachback")[2]))

    assert fingerprint(folder, STAGE) != unpinned
    server.files[path] = b"sai an jima\n"  # what was accepted is not downloaded again
    run_without_dvc(folder, STAGE)
    assert copy_of(workspace) == NEW

    server.files[path] = OLD
    workspace.teachback("pin", server.url + path)
    assert pins(workspace) == {server.url + path: sha256(OLD)}


def test_a_url_with_a_checksum_needs_no_pin(workspace, server):
    url = f"{server.url}/ha.txt?v=1&w=2"
    edit_params(workspace.folder, {"data.monolingual.ha": {"path": url, "sha256": sha256(OLD)}})
    run_without_dvc(workspace.folder, STAGE)
    assert "is not in sources.lock" in workspace.teachback("pin", url, succeeds=False)


def test_dvc_lock_and_the_pins_are_kept_in_agreement(workspace, server):
    folder, (path,) = workspace.folder, server.files
    workspace.call("dvc", "repro", STAGE)
    server.files[path] = NEW

    # As after a run on a cluster.
    (file := folder / "sources.lock").unlink(missing_ok=True)
    checked(folder)
    assert pins(workspace) == {server.url + path: sha256(OLD)}

    # As with a record of 0.1.0, which has no SHA-256.
    record = (folder / f"outputs/records/{STAGE}.json").read_bytes()
    old_record = re.sub(rb',\s*"pins": \{[^}]*\}', b"", record)
    before, after = (hashlib.md5(each).hexdigest() for each in (record, old_record))
    assert before != after
    (cached := folder / ".dvc/cache/files/md5" / after[:2] / after[2:]).parent.mkdir(exist_ok=True)
    cached.write_bytes(old_record)
    locked = (lock := folder / "dvc.lock").read_text()
    lock.write_text(locked.replace(before, after))
    file.unlink()
    checked(folder)
    assert pins(workspace) == {server.url + path: sha256(OLD)}
    lock.write_text(locked)

    # As after a merge in which a colleague's pin won.
    file.write_text(file.read_text().replace(sha256(OLD), sha256(NEW)))
    assert "so it is fetched again" in workspace.call("dvc", "repro", STAGE)
    assert copy_of(workspace) == NEW


def test_a_merge_conflict_in_the_pins_is_named(workspace):
    (workspace.folder / "sources.lock").write_text("<<<<<<< HEAD\nformat: 1\n=======\n")
    with pytest.raises(UserError, match=r"sources\.lock is damaged, or has a merge conflict"):
        checked(workspace.folder)


@pytest.mark.filterwarnings("ignore:Recommended")
def test_each_hub_model_stays_at_the_commit_that_was_first_fetched(tmp_path, monkeypatch):
    """The hub's own client reads them from its cache, offline."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    made = {
        "en-ha": hugging_face.opus_mt(tmp_path / "en-ha"),
        "ha-en": hugging_face.opus_mt(tmp_path / "ha-en", source="ha", target="en"),
    }

    def publish(direction, commit):
        model = tmp_path / f"hub/models--org--opus-{direction}"
        shutil.copytree(made[direction], model / "snapshots" / commit)
        (model / "refs").mkdir(exist_ok=True)
        (model / "refs/main").write_text(commit)

    def fetched():
        run_without_dvc(folder, *stages)
        return [facts(folder, stage)["revision"] for stage in stages]

    changes = {"pretrained.opus.hub": "org/opus-{source}-{target}"}
    workspace = Workspace(folder := make_workspace(tmp_path / "workspace", changes=changes), {})
    stages, (a, b, c) = ["pretrained-opus-en-ha", "pretrained-opus-ha-en"], (x * 40 for x in "abc")
    publish("en-ha", a)
    publish("ha-en", b)
    unpinned = fingerprint(folder, stages[0])
    assert fetched() == [a, b]
    assert pins(workspace) == {"org/opus-en-ha": a, "org/opus-ha-en": b}

    publish("en-ha", c)
    assert fetched() == [a, b]
    assert fingerprint(folder, stages[0]) == unpinned

    workspace.teachback("pin", "org/opus-en-ha")
    assert fingerprint(folder, stages[0]) != unpinned
    assert fetched() == [c, b]

    edit_params(folder, {"pretrained.opus.revision": a})
    assert "one commit cannot be that of 2 models" in checked(folder, Listener()).blockers[0]
