import openpyxl
import pytest

from support import toy
from support.workspaces import edit_params, make_workspace, prepared, run_without_dvc
from teachback.cli.main import main
from teachback.pipeline.workspace.plan import Plan

TRAIN = "corpus/parallel/en-ha/train.{lang}"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = make_workspace(tmp_path / "workspace", monolingual=())
    monkeypatch.chdir(folder)
    train = [("The goat ran. The hen hid.", "Akuya ta gudu. Kaza ta ɓuya."), ("Go now", "Go now")]
    toy.write_part(folder, "en-ha", "train", toy.rows(["en", "ha"], 20, "train") + train)
    toy.write_part(folder, "en-ha", "test", [("Rain fell. Corn grew.", "Ruwa ya zuba. Ta tsiro.")])
    return folder


@pytest.fixture
def suggest(folder, capsys, monkeypatch):
    """The stages run without DVC, which is slow to start."""
    run_without_dvc(folder, "prepare-en-ha")
    monkeypatch.setattr(
        "teachback.cli.text.suggest.make_plan",
        lambda _, graph, __: Plan(
            {}, [], [k for k, x in graph.stages.items() if x.record.exists()], False
        ),
    )

    def run(*flags, out="sheet.xlsx"):
        capsys.readouterr()
        if main(["suggest", "pool", "--from", "en", "--out", out, *flags]):
            return capsys.readouterr().err
        return list(openpyxl.load_workbook(out).active.values)

    return run


def test_no_sentence_of_dev_test_or_the_bitext_is_suggested(folder, suggest):
    known = [toy.rows(["en", "ha"], 1, part)[0][0].upper() for part in ("train", "dev")]
    known += ["Corn grew.", "Rain fell. Then it stopped for a week.", "The hen hid.", "Go now!"]
    toy.write(folder / "pool/a.txt", known)
    assert "nothing to suggest" in suggest("--lines", "9")
    toy.write(folder / "pool/more/b.txt", ["=A new line", "=A new line", "The hen hid. We looked."])
    header, *rows = suggest("--lines", "9")
    assert header == ("en", "ha", "place")
    assert sorted(rows) == [
        ("=A new line", None, "pool/more/b.txt, line 1"),
        ("The hen hid. We looked.", None, "pool/more/b.txt, line 3"),
    ]
    assert {x.data_type for x in openpyxl.load_workbook("sheet.xlsx").active["A"]} == {"s"}


def test_a_sheet_with_few_rows_filled_in_is_a_source_and_is_never_overwritten(folder, suggest):
    toy.write(folder / "pool/a.txt", [f"we sold {number} cows" for number in range(300)])
    assert len(suggest("--words", "1003")) == 1 + 250
    sheet = (workbook := openpyxl.load_workbook("sheet.xlsx")).active
    sheet["B240"] = "mun sayar da shanu"
    workbook.save("sheet.xlsx")
    assert "already exists" in suggest("--lines", "1")

    edit_params(folder, {"data.pairs.en-ha.train": [TRAIN, "sheet.xlsx"]})
    run_without_dvc(folder, "prepare-en-ha")
    assert prepared(folder, "en-ha")[-1] == (sheet["A240"].value, "mun sayar da shanu")
    again = {row[0] for row in suggest("--lines", "300", out="next.xlsx")[1:]}
    assert len(again) == 299
    assert sheet["A240"].value not in again


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        ("--from en", "--words N or --lines N"),
        ("--from en --lines 5 --out sheet.csv", "sheet.xlsx"),
        ("--from zu --lines 5", "en-ha"),
        ("--from en --lines 5", "teachback run --until prepare"),
    ],
)
def test_a_refusal_names_the_remedy_and_leaves_no_sheet(folder, capsys, flags, remedy):
    assert main(["suggest", "corpus/parallel/en-ha/dev.en", *flags.split()]) == 1
    assert remedy in capsys.readouterr().err
    assert not list(folder.glob("*.xlsx*"))
