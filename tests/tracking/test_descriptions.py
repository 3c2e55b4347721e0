"""A store from 0.1.0 gets today's names, links and views, and what its user wrote there stays."""

import json
import re
import tarfile
from pathlib import Path

import pytest

from support.tracking import Workspace

ARCHIVE = Path(__file__).parent.parent / "releases/0.1.0.tar.xz"
NOTE = "mlflow.note.content"


def write_everywhere(workspace, position, text):
    """Returns a function that reads it all back."""
    client = workspace.client
    pipeline = [x for x in workspace.runs() if x.data.tags["teachback.kind"] == "pipeline"]
    runs = [pipeline, workspace.runs("scores", "student"), workspace.runs(name="report")]
    ids = [each[position].info.run_id for each in runs]
    for run_id in ids:
        client.set_tag(run_id, NOTE, text)
        client.update_run(run_id, name=text)
    model = ("old.final-ha-en", "1" if position == 0 else "2")
    client.update_model_version(*model, text)
    return lambda: {
        *(x for run in map(client.get_run, ids) for x in (run.info.run_name, run.data.tags[NOTE])),
        client.get_model_version(*model).description,
    }


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("descriptions")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="tar")
    workspace = Workspace(folder / "workspace", {})
    read_earlier = write_everywhere(workspace, 0, "before the upgrade")
    workspace.teachback("publish")
    read_later = write_everywhere(workspace, -1, "after it")
    workspace.teachback("publish", "--label", "*best* <b>")
    return workspace, read_earlier, read_later


def test_what_the_user_wrote_survives_an_upgrade_and_a_new_label(upgraded):
    _, read_earlier, read_later = upgraded
    assert (read_earlier(), read_later()) == ({"before the upgrade"}, {"after it"})


def test_rows_of_scores_name_their_run_and_have_two_decimals(upgraded):
    rows = upgraded[0].runs("scores", "baseline")
    names = [f"baseline · {label}" for label in ("first run", "greedy", "*best* <b>")]
    assert [row.info.run_name for row in rows] == names
    scores = json.loads((upgraded[0].folder / "reports/scores.json").read_text())
    exact = scores["test"]["teacher-bt1"]["en-ha"]["bleu"]
    row = upgraded[0].runs("scores", "teacher-bt1")[-1]
    assert row.data.metrics["bleu/en-ha"] == round(exact, 2) != exact


def test_a_version_says_its_score_system_and_run_and_links_lead_to_its_data(upgraded):
    client = upgraded[0].client
    champion = client.get_model_version_by_alias("old.final-en-ha", "champion")
    assert champion.description.startswith("test BLEU 100.0 · student\n")
    assert champion.tags["label"] == "*best* <b>"

    run_id = champion.run_id
    for stage in ("select-student-en-ha", "student-en-ha-kd0", "bt2-en-ha", "teacher-bt1"):
        links = dict(re.findall(r"\[(\S+)\]\(\S+/(\w+)\)", client.get_run(run_id).data.tags[NOTE]))
        run_id = links[stage]
        assert client.get_run(run_id).info.run_name == stage
