"""A review sheet that comes back as a source."""

import openpyxl
import pytest

from support import toy
from support.workspaces import edit_params, facts, make_workspace, prepared, run_without_dvc

OLD_HEADER = ["en", "ha", "confidence", "flags", "place"]
HEADER = [*OLD_HEADER, "teachback wrote", "checked"]


@pytest.fixture
def folder(tmp_path):
    changes = {"language_id.default": "none", "data.pairs.en-ha.train": "review.xlsx"}
    return make_workspace(tmp_path, changes=changes)


def row(source, draft, edit=None, tick=None):
    return [source, edit or draft, 0.5, None, "line 1", draft, tick]


def prepare(folder, rows, header=HEADER):
    workbook = openpyxl.Workbook()
    for each in [header, *rows]:
        workbook.active.append([each[HEADER.index(x)] for x in header] if each != header else each)
    workbook.save(folder / "review.xlsx")
    events = run_without_dvc(folder, "prepare-en-ha")
    return prepared(folder, "en-ha"), events


def test_only_rows_that_were_edited_or_ticked_are_used(folder):
    rows = [
        row("one", "ɗaya"),
        row("two", "uku", edit="biyu"),
        row("three", "uku", tick="X"),
        row("four", "huɗu", tick=True),
        row("five", "biyar", tick=False),
        row("six", "bakwai", tick="wrong"),
        row("seven", "bakwai", edit="bakwai "),
        row("eight", "eight", edit="takwas"),
    ]
    found, _ = prepare(folder, rows)
    assert found == [("two", "biyu"), ("three", "uku"), ("four", "huɗu"), ("eight", "takwas")]
    assert facts(folder, "prepare-en-ha")["dropped"] == {"not edited or ticked": 4}


def test_no_filter_overrules_a_reviewer_but_test_lines_stay_out(folder):
    test_line = toy.rows(["en", "ha"], 1, "test")[0][0]
    long = "Lalle ba haka ba ne, ko kaɗan, kuma ba zai taɓa zama haka ba"
    rows = [
        row("<i>Come here.</i>", "<i>Zo.</i>", edit="<i>Zo</i><br>nan."),
        row("No", "Ba", edit=long),
        row("Abuja Airport", "Abuja Airport", tick="x"),
        row(f"<i>{test_line}</i>", "gwaji", tick="x"),
    ]
    found, _ = prepare(folder, rows)
    assert found == [("Come here.", "Zo nan."), ("No", long), ("Abuja Airport",) * 2]


def test_a_reviewed_paragraph_is_split_so_that_training_can_use_it(folder):
    pairs = [(f"This is sentence {n} here.", f"Wannan ita ce jimla {n} kenan.") for n in range(80)]
    paragraph = map(" ".join, zip(*pairs, strict=True))
    assert prepare(folder, [row(*paragraph, tick="x")])[0] == pairs


def test_a_sheet_with_no_record_of_edits_is_used_whole_unless_it_is_given_ticks(folder):
    rows = [row("one", "<i>ɗaya</i>"), row("two", "biyu", tick="x")]
    found, events = prepare(folder, rows, OLD_HEADER)
    assert found == [("one", "ɗaya"), ("two", "biyu")]
    assert any("add a column headed checked" in note for note in events.notes)
    assert prepare(folder, rows, [*OLD_HEADER, "checked"])[0] == [("two", "biyu")]


def test_reviewed_rows_are_not_drawn_for_dev_and_test(folder):
    train = ["corpus/parallel/en-ha/train.{lang}", "review.xlsx"]
    edit_params(folder, {"data.pairs.en-ha": {"train": train}})
    pairs = [(f"this is line {n}", f"wannan layi {n} ne") for n in range(100)]
    assert prepare(folder, [row(*each, tick="x") for each in pairs])[0][-100:] == pairs
