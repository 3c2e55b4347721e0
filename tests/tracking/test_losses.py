"""The everyday clean-ups of DVC and MLflow, and damage to the store, lose nothing of ours."""

import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory

from support.tracking import Workspace

ARCHIVE = Path(__file__).parent.parent / "releases/0.1.0.tar.xz"
GREETING = ["dog cat"]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Three runs, and a champion that can be rolled back."""
    folder = tmp_path_factory.mktemp("losses")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="tar")
    (workspace := Workspace(folder / "workspace", {})).teachback("publish")
    return workspace


@pytest.fixture
def workspace(published, tmp_path):
    """It shares no model with the original: each loads from this copy, or not at all."""
    published.folder.rename(away := tmp_path / "away")
    yield Workspace(shutil.copytree(away, tmp_path / "workspace"), {})
    away.rename(published.folder)


def cached(workspace):
    files = workspace.folder.glob(".dvc/cache/files/md5/*/*")
    return {path.parent.name + path.name for path in files}


def champion(workspace):
    return workspace.versions()["final-en-ha", workspace.aliases()["champion"]]


def git(folder, *arguments):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *author, *map(str, arguments)], cwd=folder, check=True)


def test_dvc_gc_keeps_every_run_until_teachback_gc_releases_it(workspace, tmp_path):
    before = cached(workspace)
    workspace.call("dvc", "gc", "--workspace", "--force")
    assert cached(workspace) == before > set(workspace.versions().values())

    workspace.teachback("gc", "--unregister", "--yes")
    workspace.teachback("publish")
    kept = cached(workspace)
    references = "".join(x.read_text() for x in workspace.folder.glob("history/*/outputs.dvc"))
    assert kept < before
    assert not [md5 for md5 in before - kept if md5 in references]
    workspace.call("dvc", "gc", "--workspace", "--force")
    assert cached(workspace) == kept > set(workspace.versions().values())
    assert workspace.load("final-en-ha/1", tmp_path).predict(GREETING)[0]


def test_a_clone_has_every_run_and_can_roll_back(workspace, tmp_path):
    workspace.call("dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    workspace.call("dvc", "push")
    git(workspace.folder, "add", "--all")
    git(workspace.folder, "commit", "--message", "Three runs")
    git(tmp_path, "clone", workspace.folder, "clone")

    (clone := Workspace(tmp_path / "clone", {})).call("dvc", "pull")

    assert "warning" not in clone.teachback("publish")
    assert set(clone.versions().values()) == set(workspace.versions().values())
    assert champion(clone) == champion(workspace)
    clone.teachback("promote", "--rollback")
    assert champion(clone) == workspace.versions()["final-en-ha", 1]
    assert clone.load("final-en-ha@champion", tmp_path).predict(GREETING)[0]


def test_publish_mends_the_champion_after_mlflow_gc(workspace, tmp_path):
    workspace.teachback("publish")
    expected = workspace.load("final-en-ha@champion", tmp_path).predict(GREETING)
    versions, aliases = workspace.versions(), workspace.aliases()
    version = workspace.client.get_model_version_by_alias("old.final-en-ha", "champion")
    workspace.client.delete_run(version.run_id)
    rows = workspace.runs("KD sweep")
    workspace.client.delete_experiment(rows[0].info.experiment_id)
    store = ("--backend-store-uri", workspace.uri, "--tracking-uri", workspace.uri)
    assert "permanently deleted" in workspace.call("mlflow", "gc", *store)

    workspace.teachback("publish")

    assert workspace.load("final-en-ha@champion", tmp_path).predict(GREETING) == expected
    assert (workspace.versions(), workspace.aliases()) == (versions, aliases)
    assert len(workspace.runs("KD sweep")) == len(rows)


def test_a_deleted_run_stays_deleted_when_its_experiment_is_restored(workspace):
    run = workspace.runs("scores")[0].info
    workspace.client.delete_run(run.run_id)
    workspace.client.delete_experiment(run.experiment_id)

    workspace.teachback("publish")

    assert workspace.client.get_experiment(run.experiment_id).lifecycle_stage == "active"
    assert workspace.client.get_run(run.run_id).info.lifecycle_stage == "deleted"


def set_revision(database, revision):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = ?", [revision])


DOWNGRADE = """
import sys
from alembic import command
from mlflow.store.db.utils import _get_alembic_config
command.downgrade(_get_alembic_config(sys.argv[1]), "-1")
"""


def test_a_store_from_an_earlier_mlflow_is_backed_up_and_migrated(workspace):
    subprocess.run([sys.executable, "-c", DOWNGRADE, workspace.uri], check=True)
    earlier = (workspace.folder / "mlflow.db").read_bytes()

    assert "0 new stage runs and 0 new model" in workspace.teachback("publish")

    (backup,) = workspace.folder.glob("mlflow.db.backup-*")
    assert backup.read_bytes() == earlier
    assert workspace.aliases()["champion"] > 1


def test_a_store_from_a_later_mlflow_is_left_alone(workspace):
    set_revision(database := workspace.folder / "mlflow.db", "from the future")
    later = database.read_bytes()
    assert "a later MLflow wrote" in workspace.teachback("publish", succeeds=False)
    assert database.read_bytes() == later


def truncate(database):
    database.write_bytes(database.read_bytes()[:100_000])


def leave_half_migrated(database):
    """Its tables are ahead of its revision, as when MLflow is killed while it makes them."""
    migrations = ScriptDirectory(str(files("mlflow") / "store/db_migrations"))
    set_revision(database, migrations.get_base())


@pytest.mark.parametrize("damage", [truncate, leave_half_migrated])
def test_a_damaged_store_is_set_aside_and_rebuilt(workspace, damage):
    damage(database := workspace.folder / "mlflow.db")
    damaged = database.read_bytes()
    for later in workspace.lineage()[1:]:  # each takes seconds to publish
        shutil.rmtree(workspace.folder / "history" / later["id"])
    (workspace.folder / "history/promotions.jsonl").unlink()
    (workspace.folder / "dvc.lock").unlink()

    assert "mlflow.db was damaged" in workspace.teachback("publish")

    (aside,) = workspace.folder.glob("mlflow.db.damaged-*")
    assert aside.read_bytes() == damaged
    assert champion(workspace) in cached(workspace)


KILLED_WHILE_MIGRATING = """
import os, signal, alembic.op
from teachback.cli.main import main
alembic.op.add_column = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
main(["publish"])
"""


def test_a_kill_while_the_store_is_created_leaves_none(workspace):
    (workspace.folder / "mlflow.db").unlink()
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_MIGRATING], cwd=workspace.folder)
    assert killed.returncode == -signal.SIGKILL
    assert not (workspace.folder / "mlflow.db").exists()
