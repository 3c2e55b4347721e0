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
from support.workspaces import edit_params
from teachback.files import remove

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


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("has_a_store", [True, False])
def test_a_dry_run_of_gc_changes_nothing_and_says_what_would_go(workspace, has_a_store):
    if not has_a_store:
        remove(workspace.folder / "mlflow.db", workspace.folder / "mlruns")
    before = snapshot(workspace.folder)

    workspace.teachback("gc")
    promised = workspace.teachback("gc", "--unregister")

    assert snapshot(workspace.folder) == before
    done = workspace.teachback("gc", "--unregister", "--yes")
    assert done.removeprefix("Removed").strip() in promised
    assert ("and 0 model versions" in done) != has_a_store


def test_with_tracking_off_nothing_is_published_and_gc_keeps_the_models(workspace):
    models, before = set(workspace.versions().values()), cached(workspace)
    remove(workspace.folder / "mlflow.db", workspace.folder / "mlruns")
    edit_params(workspace.folder, {"tracking.enabled": False})

    workspace.teachback("gc", "--yes")
    assert "Nothing went to MLflow" in workspace.teachback("publish", "--label", "quiet")
    for command in (["promote"], ["ui", "--port", "-1"], ["gc", "--unregister", "--yes"]):
        assert "tracking.enabled" in workspace.teachback(*command, succeeds=False)

    assert not list(workspace.folder.glob("ml*"))
    assert before > cached(workspace) > models
    assert workspace.lineage()[-1]["label"] == "quiet"


def test_gc_refuses_a_cache_that_another_workspace_may_use(workspace, tmp_path):
    guest = Workspace(shutil.copytree(workspace.folder, tmp_path / "guest"), {})
    remove(guest.folder / ".dvc/cache")
    (guest.folder / ".dvc/config.local").write_text(f"[cache]\ndir = {workspace.folder}/.dvc/cache")
    guest.teachback("publish")
    before = cached(workspace)

    assert "outside this workspace" in guest.teachback("gc", "--yes", succeeds=False)
    assert str(guest.folder) in workspace.teachback("gc", "--yes", succeeds=False)
    assert cached(workspace) == before

    guest.teachback("gc", "--unshared")
    remove(guest.folder)
    workspace.teachback("gc", "--yes")
    assert cached(workspace) < before


def open_to_others(workspace):
    paths = [*workspace.folder.glob("ml*"), *workspace.folder.glob("history/notes*")]
    assert paths
    return [path.name for path in paths if path.stat().st_mode & 0o077]


def test_a_store_that_others_could_read_becomes_private_with_its_copies(workspace):
    for name in ("mlflow.db", "mlflow.db.backup-1", "mlflow.db.damaged-1", "mlruns"):
        (workspace.folder / name).touch()
        (workspace.folder / name).chmod(0o755)
    workspace.client.update_registered_model("old.final-en-ha", "For the clinic.")
    workspace.teachback("publish")
    assert not open_to_others(workspace)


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

    assert not open_to_others(workspace)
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

    assert not open_to_others(workspace)
    (aside,) = workspace.folder.glob("mlflow.db.damaged-*")
    assert aside.read_bytes() == damaged
    assert champion(workspace) in cached(workspace)


def damage_a_page(workspace, kind, table):
    with closing(sqlite3.connect(database := workspace.folder / "mlflow.db")) as connection:
        root = "SELECT rootpage FROM sqlite_master WHERE type = ? AND tbl_name = ?"
        (page,) = connection.execute(root, [kind, table]).fetchone()
        (size,) = connection.execute("PRAGMA page_size").fetchone()
    with database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(16))


def write_notes(workspace):
    client, name = workspace.client, "old.final-en-ha"
    client.update_model_version(name, "1", "Approved for the clinic.")
    client.set_model_version_tag(name, "1", "description", "a tag")
    client.set_registered_model_alias(name, "production", "1")
    client.set_registered_model_alias(name, "champion", "2")
    client.update_registered_model(name, "Ɗan littafi")
    for run in (workspace.runs("scores")[0].info, workspace.runs(name="report")[0].info):
        client.update_run(run.run_id, name="renamed")
        client.set_tag(run.run_id, "mlflow.note.content", "Two\nlines")
    client.set_experiment_tag(run.experiment_id, "owner", "MT")


def notes(workspace):
    client, name = workspace.client, "old.final-en-ha"
    version = client.get_model_version(name, "1")
    runs = [*workspace.runs("scores", "renamed"), *workspace.runs(name="renamed")]
    return [
        (version.description, version.tags.get("description")),
        (client.get_registered_model(name).description, workspace.aliases()),
        [run.data.tags["mlflow.note.content"] for run in runs],
        client.get_experiment_by_name("old runs").tags.get("owner"),
    ]


@pytest.mark.parametrize("kind", ["index", "table"])
def test_what_was_written_since_the_last_publish_is_saved_from_a_damaged_store(workspace, kind):
    write_notes(workspace)
    written, ids = notes(workspace), {run.info.run_id for run in workspace.runs()}
    damage_a_page(workspace, kind, "metrics")

    assert "mlflow.db was damaged" in workspace.call("teachback", "publish")

    workspace = Workspace(workspace.folder.rename(workspace.folder.with_name("reopened")), {})
    assert notes(workspace) == written
    assert ({run.info.run_id for run in workspace.runs()} == ids) == (kind == "index")


def test_notes_reach_another_store_through_history_and_so_do_their_changes(workspace, tmp_path):
    other = Workspace(shutil.copytree(workspace.folder, tmp_path / "other"), {})
    log, name = Path("history/notes.jsonl"), "old.final-en-ha"

    def send(sender, receiver):
        sender.teachback("publish")
        shutil.copy(sender.folder / log, receiver.folder / log)
        receiver.teachback("publish")

    workspace.teachback("publish")
    assert not (workspace.folder / log).exists()  # nothing of ours is taken for the user's
    write_notes(workspace)
    written = notes(workspace)
    send(workspace, other)
    assert notes(other) == notes(workspace) == written
    older = (other.folder / log).read_bytes()

    other.client.delete_registered_model_alias(name, "production")
    other.client.set_registered_model_alias(name, "champion", "3")
    other.client.delete_model_version_tag(name, "1", "description")
    workspace.client.update_model_version(name, "1", "See https://me:hunter2@a.org/")
    send(other, workspace)
    expected = notes(workspace)
    assert expected[0] == ("See https://me:hunter2@a.org/", None)
    assert workspace.aliases() == {"candidate": 3, "champion": 3}
    assert b"hunter2" not in (workspace.folder / log).read_bytes()

    (workspace.folder / log).write_bytes(older)  # as after checking out an earlier commit
    workspace.teachback("publish")
    assert notes(workspace) == expected


def test_our_tags_of_a_version_are_restored(workspace):
    workspace.teachback("publish")
    client, versions, aliases = workspace.client, workspace.versions(), workspace.aliases()

    def tags():
        return {(x.name, x.version): x.tags for x in client.search_model_versions()}

    whole = tags()
    keys = sorted(whole[champion := ("old.final-en-ha", aliases["champion"])])
    others = [each for each in whole if each != champion]
    for key, one, another in zip(keys, others, others[len(keys) :], strict=False):
        client.delete_model_version_tag(*champion, key)
        client.delete_model_version_tag(*one, key)
        if key in ("dvc.md5", "teachback.date", "teachback.pointer"):
            client.set_model_version_tag(*another, key, "oops")
    client.set_registered_model_tag(champion[0], "teachback.promotion", "oops")
    assert workspace.lineage("models:/old.final-en-ha@champion")["sources"]

    workspace.teachback("publish")

    assert (tags(), workspace.versions(), workspace.aliases()) == (whole, versions, aliases)


def test_settings_that_an_earlier_release_logged_wrongly_are_corrected(workspace):
    def settings():
        return {x.info.run_id: x.data.params for x in workspace.runs("scores") + workspace.runs()}

    right = settings()
    with closing(sqlite3.connect(workspace.folder / "mlflow.db")) as connection, connection:
        wrong = "UPDATE params SET value = 'never used' WHERE key = 'decoding.beam_size' AND "
        connection.execute(
            wrong + "run_uuid NOT IN (SELECT run_uuid FROM tags WHERE value = 'stage')"
        )
        connection.execute("UPDATE tags SET value = '2' WHERE key = 'teachback.published_as'")
    assert settings() != right

    workspace.teachback("publish")

    assert settings() == right


def test_the_views_follow_what_was_published_and_not_params_yaml(workspace):
    def views():
        experiments = workspace.client.search_experiments()
        return {k: v for x in experiments for k, v in x.tags.items() if "sharedView" in k}

    published = views()
    edit_params(workspace.folder, {"selection.metric": "chrf"})
    assert "port -1 is not free" in workspace.call("teachback", "ui", "--port=-1", succeeds=False)
    assert views() == published
    assert "dev/bleu/en-ha" in published["mlflow.sharedViewState.sweep"]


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
