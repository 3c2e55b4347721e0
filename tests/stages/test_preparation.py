import pytest

from support import toy
from support.workspaces import edit_params, facts, make_workspace, prepared, run_without_dvc
from teachback.errors import UserError


@pytest.fixture
def folder(tmp_path):
    changes = {"language_id.default": "none"}
    return make_workspace(tmp_path / "workspace", pairs=["en-ha", "en-zu"], changes=changes)


def test_bitext_is_filtered_counted_and_stays_aligned(folder):
    other_pairs_test = toy.rows(["en", "zu"], 1, "test")[0][0]
    rows = [
        ("one\u2028two", "ɗaya  biyu"),
        ("", "babu"),
        ("one two", "ɗaya biyu"),
        ("one two", "ɗaya da biyu"),
        ("no", "wannan ya fi tsawo " * 9),
        (other_pairs_test.upper() + "!", "wannan gwaji ne"),
        ("three", "uku"),
    ]
    toy.write_part(folder, "en-ha", "train", rows)

    run_without_dvc(folder, "prepare-en-ha")

    assert prepared(folder, "en-ha") == [
        ("one two", "ɗaya biyu"),
        ("one two", "ɗaya da biyu"),
        ("three", "uku"),
    ]
    found = facts(folder, "prepare-en-ha")
    assert (found["read"], found["kept"]) == (7, 3)
    assert found["dropped"] == {
        "missing a side": 1,
        "duplicate": 1,
        "length ratio": 1,
        "held out": 1,
    }


def test_dev_and_test_sentences_leave_the_monolingual_text(folder):
    held_out = [toy.rows(["en", "ha"], 1, part)[0][1].title() + "." for part in ("dev", "test")]
    toy.write(folder / "corpus/mono/ha.txt", [*held_out, "ina kwana"])
    run_without_dvc(folder, "prepare-ha")
    assert prepared(folder, "ha") == [("ina kwana",)]
    assert facts(folder, "prepare-ha")["dropped"] == {"held out": 2}


def test_a_filter_warns_from_a_tenth_of_a_source_and_stops_the_run_from_half(folder):
    def warnings(copies):
        rows = [(f"line {n}", f"line {n}" if n < copies else f"layi {n}") for n in range(100)]
        toy.write_part(folder, "en-ha", "train", rows)
        return [
            each for each in run_without_dvc(folder, "prepare-en-ha").warnings if "loses" in each
        ]

    assert warnings(copies=9) == []
    assert "loses 10% as 'untranslated', first at train.en, line 1" in warnings(copies=10)[0]
    with pytest.raises(UserError, match=r"loses 50%.*filters\.copies.*filters\.max_dropped"):
        warnings(copies=50)
    edit_params(folder, {"filters.max_dropped": 1})
    assert "loses 99%" in warnings(copies=99)[0]


def test_several_processes_prepare_what_one_does(folder, monkeypatch):
    monkeypatch.setattr("teachback.corpus.filters.cleaner.ROWS_AT_ONCE", 4)
    rows = [(f"line  {n % 300}", f"layi {n % 300}" if n % 17 else "<b>x</b>") for n in range(500)]
    toy.write_part(folder, "en-ha", "train", rows)

    def results(threads):
        edit_params(folder, {"runtime.threads": threads})
        run_without_dvc(folder, "prepare-en-ha")
        return prepared(folder, "en-ha"), facts(folder, "prepare-en-ha")

    assert results(threads=2) == results(threads=1)


def test_a_vocabulary_that_the_text_cannot_fill_says_its_real_size(folder):
    edit_params(folder, {"vocabulary.pair_size": 8000})
    notes = run_without_dvc(folder, "vocab-en-ha").notes
    assert notes[-1] == f"the text fills {facts(folder, 'vocab-en-ha')['size']} of 8,000 pieces"


def test_the_data_report_has_counts_examples_and_near_copies(folder):
    near = ("he was king for many long years", "ya yi sarauta")
    toy.write_part(folder, "en-ha", "test", [near, ("something new", "sabon abu")])
    rows = [("he was king for many long days", "shi sarki ne"), ("<b>bold</b>", "ƙarfi")]
    toy.write_part(folder, "en-ha", "train", rows)

    run_without_dvc(folder, "report-data")

    report = (folder / "reports/data.txt").read_text()
    assert (
        "en-ha.train: kept 1 of 2\n  1 markup\n    train.en, line 2: <b>bold</b> | ƙarfi" in report
    )
    assert "test ha-en: 50.0%" in report


SENTENCES = [f"Wannan ita ce jimla ta {n} a cikin wannan sakin layi." for n in range(12)]


def test_monolingual_paragraphs_are_split_and_ordinary_lines_are_not(folder):
    speech = ['Ya ce, "Ku zo nan.', *SENTENCES[6:], "Sun ga 'yan uwa.\"", '"Me ya sa?" in ji shi.']
    ordinary = ["Ina kwana? Lafiya lau.", "da kuma " * 50 + "haka"]
    toy.write(folder / "corpus/mono/ha.txt", [*map(" ".join, (SENTENCES[:6], speech)), *ordinary])
    run_without_dvc(folder, "report-data")
    assert [line for (line,) in prepared(folder, "ha")] == [*SENTENCES[:6], *speech, *ordinary]
    report = (folder / "reports/data.txt").read_text()
    assert "monolingual.ha: kept 17 of 17, after 2 paragraphs were split" in report


def test_test_lines_leave_a_paragraph_however_many_sentences_they_have(folder):
    whole = " ".join(each.replace("jimla", "magana") for each in SENTENCES)
    tests = [("one", SENTENCES[1]), ("two", " ".join(SENTENCES[3:5])), ("all", whole)]
    toy.write_part(folder, "en-ha", "test", tests)
    toy.write(folder / "corpus/mono/ha.txt", [" ".join(SENTENCES[:7]), whole])
    run_without_dvc(folder, "prepare-ha")
    assert prepared(folder, "ha") == [(SENTENCES[n],) for n in (0, 2, 5, 6)]


def test_test_lines_leave_a_folder_of_documents_too(folder):
    whole = " ".join(each.replace("jimla", "magana") for each in SENTENCES)
    toy.write_part(folder, "en-ha", "test", [("two", " ".join(SENTENCES[3:5])), ("all", whole)])
    toy.write(folder / "pages/a.html", [f"<p>{' '.join(SENTENCES[2:6])}</p>"])
    toy.write(folder / "pages/more/b.md", [whole, "", SENTENCES[7]])
    params = folder / "params.yaml"
    params.write_text(params.read_text().replace("corpus/mono/ha.txt", "pages"))
    run_without_dvc(folder, "prepare-ha")
    assert prepared(folder, "ha") == [(SENTENCES[n],) for n in (2, 5, 7)]
