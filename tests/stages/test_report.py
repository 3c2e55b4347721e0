from contextlib import chdir

from support import toy
from support.workspaces import checked, graph_of, make_workspace, minimal_params, run_without_dvc
from teachback.pipeline import layout


def test_references_that_are_not_nfc_get_a_labelled_table_beside_the_plain_one(tmp_path, context):
    folder = make_workspace(tmp_path / "workspace", changes={"language_id.default": "none"})
    nfc, not_nfc = "a b c d \u09af\u09bc", "a b c d \u09df"
    toy.write_part(folder, "en-ha", "test", [(nfc, not_nfc)])
    run_without_dvc(folder, "evaluate-copy", "report-data")
    job = checked(folder).stages["report"].job
    copy = {"systems": {"copy": layout.TRANSLATIONS / "copy"}}
    only_copy = {
        "records": [layout.record_file("evaluate-copy")],
        "translations": job.translations.model_copy(update=copy),
    }

    with chdir(folder):
        job.model_copy(update=only_copy).run(context)

    tables = [each.split() for each in (folder / "reports/summary.txt").read_text().split("\n\n")]
    assert "test BLEU en-ha ha-en mean copy 66.9 66.9 66.9".split() in tables
    assert "test BLEU (NFC) en-ha ha-en mean copy 100.0 100.0 100.0".split() in tables


def test_the_report_knows_each_file_by_a_name_that_has_no_folder_or_token():
    sources = [
        "/home/me/news.txt",
        "https://a.org/x8k2m9qv4b7n1c5z.txt",
        {"path": "b", "name": "Web"},
    ]
    graph = graph_of(minimal_params(changes={"data.monolingual.ha": sources}))
    names = graph.stages["report"].job.file_names
    own = [name for copy, name in names.items() if "ha-monolingual" in copy]
    assert own == ["news.txt", "a download", "Web"]


def test_wrong_empty_and_looping_lines_are_counted_beside_the_references_own(tmp_path, context):
    folder = make_workspace(tmp_path / "workspace", changes={"language_id.default": "none"})
    rows = toy.rows(["en", "ha"], 9, seed="faults")
    toy.write_part(folder, "en-ha", "test", [*rows, ("red dog sees fish", "kare " * 6)])
    run_without_dvc(folder, "evaluate-copy", "report-data")
    job, own = checked(folder).stages["off-target"].job, folder / "own"
    lines = [rows[0][0], "", "", *["ja kifi " * 5] * 3, *(hausa for _, hausa in rows[5:])]
    toy.write(own / "test/en-ha.txt", lines)
    translations = job.translations.model_copy(update={"systems": {"own": own}})

    with chdir(folder):
        found = job.model_copy(update={"translations": translations}).run(context)

    assert found.scores["test"]["own"]["en-ha"] == {
        **{"off_target": 0.1, "empty": 0.2, "looping": 0.3},
        **{"off_target_of_references": 0, "empty_of_references": 0, "looping_of_references": 0.1},
    }
