import pytest

from support import toy
from support.workspaces import edit_params, facts, make_workspace, run_without_dvc
from teachback.cli.main import main
from teachback.errors import UserError

SOURCE = "data.pairs.en-ha.train, source {} ({}.en)"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    train = ["corpus/parallel/en-ha/train.{lang}", "corpus/parallel/en-ha/more.{lang}"]
    changes = {"language_id.default": "none", "data.pairs.en-ha.train": train}
    monkeypatch.chdir(make_workspace(tmp_path / "workspace", changes=changes))
    rows = [("one", "ɗaya"), ("one", "ɗaya"), ("<b>two</b>\tcells", "biyu"), ("three", "")]
    toy.write_part(tmp_path / "workspace", "en-ha", "train", rows)
    toy.write_part(tmp_path / "workspace", "en-ha", "more", [("four", "huɗu"), ("one", "ɗaya")])
    return tmp_path / "workspace"


@pytest.fixture
def dropped(capsys):
    def run(*flags):
        capsys.readouterr()
        status, output = main(["dropped", *flags]), capsys.readouterr()
        return output.err if status else [line.split("\t") for line in output.out.splitlines()]

    return run


def test_every_dropped_segment_is_a_row_and_flags_choose_among_them(folder, dropped):
    assert "teachback run --until report-data" in dropped()
    run_without_dvc(folder, "report-data")
    rows = [
        [SOURCE.format(1, "train"), "2", "duplicate", "one", "ɗaya"],
        [SOURCE.format(1, "train"), "3", "markup", "<b>two</b> cells", "biyu"],
        [SOURCE.format(1, "train"), "4", "missing a side", "three", ""],
        [SOURCE.format(2, "more"), "2", "duplicate", "one", "ɗaya"],
    ]
    counted = [facts(folder, f"prepare-{name}")["dropped"] for name in ("en-ha", "en", "ha")]
    assert len(dropped()) == sum(sum(each.values()) for each in counted)
    assert dropped("--source", "en-ha") == rows
    assert dropped("--source", "more.ha") == rows[3:]
    assert dropped("--source", "en-ha", "--reason", "dupl") == rows[::3]
    assert "more.en, more.ha" in dropped("--source", "absent")
    assert "duplicate, markup" in dropped("--source", "en-ha", "--reason", "absent")


def test_it_shows_why_a_filter_stopped_the_run(folder, dropped):
    toy.write_part(folder, "en-ha", "train", [(f"line {n}",) * 2 for n in range(20)])
    with pytest.raises(UserError, match="untranslated"):
        run_without_dvc(folder, "prepare-en-ha")
    assert len(dropped("--source", "train.en", "--reason", "untranslated")) == 20


def test_what_training_drops_as_too_long_is_reported_beforehand_and_listed(folder, dropped, capsys):
    long = [(f"dog {n} " * 30, f"kare {n} " * 30) for n in range(3)]
    toy.write_part(folder, "en-ha", "more", [("four", "huɗu"), *long])
    edit_params(folder, {"training.max_sentence_tokens": 50, "training.updates": 1})

    run_without_dvc(folder, "report-data")

    report = (folder / "reports/data.txt").read_text()
    assert "source 2: kept 4 of 4\n  3 of those kept are over max_sentence_tokens" in report
    listed = dropped("--reason", "max_sentence_tokens")
    assert [row[:2] for row in listed] == [[SOURCE.format(2, "more"), n] for n in "234"]

    run_without_dvc(folder, "baseline-en-ha")
    capsys.readouterr()
    assert main(["dropped"]) == 0
    assert "baseline-en-ha, bitext: kept 2 of 5 (dropped 3 over max_" in capsys.readouterr().err


def test_what_dev_and_test_sets_skip_is_listed(folder, dropped):
    toy.write_part(folder, "en-ha", "test", [("five", "biyar"), ("six", "")])
    run_without_dvc(folder, "report-data")
    expected = ["data.pairs.en-ha.test (test.en)", "2", "missing a side", "six", ""]
    assert dropped("--source", "en-ha.test") == [expected]
