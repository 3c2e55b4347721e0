import pytest

from support import toy
from support.parallel_texts import read_bitext, sentence_pairs, sides_of
from support.workspaces import facts, make_workspace, prepared, run_without_dvc
from teachback.cli.main import main
from teachback.corpus.alignment.aligner import Aligner
from teachback.errors import UserError

ROWS = sentence_pairs(12_000)  # more than are checked at once


def write(folder, first, second):
    toy.write(folder / "en/a.txt", first)
    toy.write(folder / "ha/a.txt", second)


def test_a_clean_bitext_is_left_as_it_is_and_never_aligned(tmp_path, monkeypatch):
    monkeypatch.delattr(Aligner, "align")
    first, second = sides_of(ROWS)
    second[50] = ""
    write(tmp_path, first, [*second, "", " "])
    read = read_bitext(tmp_path)
    assert [x.texts for x in read.segments[:-2]] == list(zip(first, second, strict=True))
    assert [x[1] for x in read.dropped] == ["missing a side", "blank", "blank"]
    assert read.moves == []


def test_slips_are_repaired_and_the_moved_lines_are_named(tmp_path):
    first, second = sides_of(ROWS)
    second[9990:9992] = [f"{second[9990]} {second[9991]}"]
    del first[1500:1540], second[700]
    write(tmp_path, first, second)
    read = read_bitext(tmp_path)
    merged = tuple(map(" ".join, zip(*ROWS[9990:9992], strict=True)))
    assert read.pairs == [*ROWS[:700], *ROWS[701:1500], *ROWS[1540:9990], merged, *ROWS[9992:]]
    assert read.dropped[:2] == [
        ("en/a.txt, line 701", "no counterpart", ROWS[700][0], ""),
        ("en/a.txt, line 1500 (ha)", "no counterpart", "", ROWS[1500][1]),
    ]
    assert read.moves == [
        "en/a.txt, line 702 to 1500 with the ha side's 701 to 1499",
        "en/a.txt, line 1501 to 9950 with the ha side's 1540 to 9989",
        "en/a.txt, line 9951 to 9952 with the ha side's 9990",
        "en/a.txt, line 9953 to 11960 with the ha side's 9991 to 11998",
    ]


def test_a_column_that_slips_is_repaired_around_rows_with_faults_of_their_own(tmp_path):
    first, second = sides_of(ROWS[:300])
    lines = list(map("\t".join, zip(first, [*second[:100], *second[101:], ""], strict=True)))
    lines[200] += "\tstray"
    toy.write(tmp_path / "en-ha/a.tsv", ["en\tha", *lines])
    read = read_bitext(tmp_path)
    assert read.pairs == ROWS[:100] + ROWS[101:200] + ROWS[202:300]
    assert [x[1] for x in read.dropped].count("malformed") == 1


@pytest.mark.parametrize("second", [ROWS[:1195] + ROWS[1196:1200], ROWS[:100]], ids=["late", "cut"])
def test_sides_of_different_lengths_are_paired_though_lengths_show_no_slip(tmp_path, second):
    write(tmp_path, sides_of(ROWS[: 2400 if len(second) == 100 else 1200])[0], sides_of(second)[1])
    assert read_bitext(tmp_path).pairs == second


def test_an_unrelated_passage_is_dropped(tmp_path):
    first, second = sides_of(ROWS[:700])
    second[300:450] = sides_of(ROWS[1000:1150])[1]
    write(tmp_path, first, second)
    assert read_bitext(tmp_path).pairs == ROWS[:300] + ROWS[450:700]


@pytest.mark.parametrize("longest", [1, 10], ids=["words", "slipped before the last lines"])
def test_a_missing_line_that_cannot_be_placed_is_refused(tmp_path, longest):
    first, second = sides_of(sentence_pairs(1500, shortest=longest, longest=longest))
    write(tmp_path, first, second[:100] + second[101:])
    with pytest.raises(UserError, match="has 1,500 lines in en but 1,499 in ha"):
        read_bitext(tmp_path)


def test_nothing_is_repaired_for_a_user_who_has_looked(tmp_path):
    first, second = sides_of(ROWS[:200])
    write(tmp_path, first[1:], second[:-1])
    read = read_bitext(tmp_path, check_alignment=False)
    assert read.pairs == list(zip(first[1:], second[:-1], strict=True))


def test_a_run_trains_on_the_repair_and_reports_it(tmp_path, monkeypatch, capsys):
    folder = make_workspace(tmp_path / "workspace", changes={"language_id.default": "none"})
    first, second = sides_of(ROWS[:200])
    toy.write(folder / "corpus/parallel/en-ha/train.en", first)
    toy.write(folder / "corpus/parallel/en-ha/train.ha", second[:80] + second[81:])
    run_without_dvc(folder, "report-data")
    assert prepared(folder, "en-ha") == ROWS[:80] + ROWS[81:200]
    assert facts(folder, "prepare-en-ha")["dropped"] == {"no counterpart": 1}
    report = (folder / "reports/data.txt").read_text()
    assert "train.en, line 82 to 200 with the ha side's 81 to 199" in report

    monkeypatch.chdir(folder)
    capsys.readouterr()
    assert main(["dropped", "--source", "en-ha.train"]) == 0
    assert capsys.readouterr().out.split("\t")[1:4] == ["81", "no counterpart", first[80]]
