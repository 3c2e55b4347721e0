"""Drawn dev and test sets follow their source, and pairs that share sentences draw together."""

import json
from contextlib import chdir

import pytest

from support import toy
from support.events import Listener
from support.workspaces import checked, edit_params, make_workspace, prepared, run_without_dvc
from teachback.config.languages import Direction
from teachback.config.trials import Trial
from teachback.corpus.folder import read_rows
from teachback.corpus.scored_sets import read_test_sets
from teachback.errors import UserError
from teachback.pipeline.execution.runner import run_stage

TRAIN = "data.pairs.en-ha.train"


def numbered(start, stop):
    return [(f"this is line {n}", f"wannan layi {n} ne") for n in range(start, stop)]


ROWS = numbered(0, 100)


@pytest.fixture
def folder(tmp_path):
    changes = {"language_id.default": "none", "data.pairs": {"en-ha": {"train": "sheet.tsv"}}}
    return make_workspace(tmp_path, changes=changes)


def save(path, rows, header=("en", "ha")):
    toy.write(path, map("\t".join, [header, *rows]))


def sets(folder, pair="en-ha"):
    own = folder / "outputs/held-out" / pair
    ((_, test),) = read_test_sets(own / "tests", Direction.parse(pair))
    dev = list(read_rows(own / "dev", pair.split("-")))
    return dev, list(zip(test.sources, *test.references, strict=True))


def run(folder, rows, name="sheet.tsv"):
    """Returns dev, test and the warnings."""
    save(folder / name, rows)
    warnings = run_without_dvc(folder, "prepare-en-ha").warnings
    return *sets(folder), "\n".join(warnings)


def edited(rows, changes):
    return list(filter(None, (changes.get(row, row) for row in rows)))


def test_drawn_lines_follow_corrections_and_removals(folder):
    dev, test, _ = run(folder, ROWS)
    changes = {
        test[0]: (test[0][0], "sabuwar fassara"),
        test[1]: ("a new wording", test[1][1]),
        test[2]: (test[2][0].replace("is", "was"), test[2][1].replace("ne", "ce")),
        test[3]: None,
        test[4]: (test[4][0], ""),
        dev[0]: (dev[0][0] + ".", dev[0][1] + "."),
    }
    for _ in range(2):  # a second run finds the same
        *found, warnings = run(folder, edited(ROWS, changes))
        assert found == [edited(dev, changes), edited(test, changes | {test[4]: None})]
        assert "test: since they were drawn, 3 lines have been corrected" in warnings
        assert "and 2 removed" in warnings
    assert set(prepared(folder, "en-ha")) == set(ROWS) - {*dev, *test}

    *found, warnings = run(folder, ROWS[::-1])
    assert found == [dev, test]
    assert "since they were drawn" not in warnings


def test_another_row_is_not_taken_for_a_correction(folder):
    _, test, _ = run(folder, ROWS)
    rows = [*ROWS, (test[0][0], "wata fassarar")]
    run(folder, rows)
    changes = {test[0]: None, test[1]: ("quite another subject", "labari daban")}
    assert run(folder, edited(rows, changes))[1] == test[2:]


def test_they_follow_a_file_that_was_saved_under_a_new_name(folder):
    _, test, _ = run(folder, ROWS)
    edit_params(folder, {TRAIN: "sheet-v2.tsv"})
    assert run(folder, edited(ROWS, {test[0]: None}), "sheet-v2.tsv")[1] == test[1:]


def test_lines_of_a_source_that_is_no_longer_listed_stay(folder):
    save(folder / "more.tsv", numbered(100, 200))
    edit_params(folder, {TRAIN: ["sheet.tsv", "more.tsv"]})
    before = run(folder, ROWS)[:2]
    edit_params(folder, {TRAIN: "sheet.tsv"})
    assert run(folder, ROWS)[:2] == before

    *found, warnings = run(folder, numbered(500, 600))
    assert tuple(found) == before
    assert "has none of the lines that were drawn" in warnings


def test_removing_a_whole_set_is_refused(folder):
    _, test, _ = run(folder, ROWS)
    with pytest.raises(UserError, match=r"drawn for test has been removed.*data\.seed"):
        run(folder, edited(ROWS, dict.fromkeys(test)))


def test_a_variant_with_less_bitext_has_the_bases_sets(folder):
    before = run(folder, ROWS)[:2]
    save(folder / "half/sheet.tsv", ROWS[::2])
    edit_params(folder, {"variants.half": {TRAIN: "half/sheet.tsv"}})
    graph = checked(folder, trial=Trial(variant="half"))
    with chdir(folder):
        for name in graph.needed_for(["held-out-en-ha"]):
            run_stage(name, Listener())
    assert sets(folder) == before


def test_the_sets_that_0_1_0_drew_are_kept_and_followed(folder):
    old = {"format": 1, "languages": ["en", "ha"], "dev": ROWS[:3], "test": ROWS[3:6]}
    toy.write(folder / "outputs/splits/en-ha-seed1-lines1000.json", [json.dumps(old)])
    changes = {ROWS[3]: (ROWS[3][0], "sabuwar fassara"), ROWS[4]: None}
    assert run(folder, edited(ROWS, changes))[:2] == (ROWS[:3], edited(ROWS[3:6], changes))


def test_one_pair_draws_what_0_1_0_drew(folder):
    dev, test, _ = run(folder, ROWS)
    assert [list(map(ROWS.index, each[:4])) for each in (dev, test)] == [
        [88, 73, 50, 31],
        [2, 81, 25, 57],
    ]


@pytest.mark.parametrize(
    "steps",
    [
        [["en-ha", "en-yo", "en-zu"]],
        [["en-ha", "qqq-yo", "yo-zu", "zu-ha"]],  # the first two have no language in common
        [["en-zu"], ["en-zu", "en-ha"]],  # the pair that is added comes first in the alphabet
    ],
)
def test_pairs_from_one_table_hold_out_the_same_rows(folder, steps):
    for language in toy.WORDS:
        lines = (f"{toy.WORDS[language][n % 10]} {language} {n}" for n in range(50))
        toy.write(folder / f"table.{language}", lines)
    for pairs in steps:
        edit_params(folder, {"data.pairs": {x: {"train": "table.{lang}"} for x in pairs}})
        edit_params(folder, {"data.monolingual": {}})
        run_without_dvc(folder, *(f"prepare-{pair}" for pair in pairs))

    def numbers(rows):
        return frozenset(row[0].split()[-1] for row in rows)

    ((dev, test),) = {tuple(map(numbers, sets(folder, pair))) for pair in pairs}
    assert len(dev) == len(test) == 5
    for pair in pairs:
        assert numbers(prepared(folder, pair)) == set(map(str, range(50))) - dev - test


def test_the_sets_of_a_pair_that_is_no_longer_listed_change_no_draw(folder):
    fresh = run(folder, ROWS)[:2]
    (path,) = folder.glob("outputs/splits/*")
    path.unlink()
    left = {"format": 1, "languages": ["en", "zu"], "dev": ROWS[:10], "test": ROWS[10:20]}
    toy.write(path.with_name(path.name.replace("en-ha", "en-zu")), [json.dumps(left)])
    assert run(folder, ROWS)[:2] == fresh


TERMS = [(f"term {n}", f"kalma {n}") for n in range(100)]
DEFINITIONS = [(f"what one calls the thing number {n}", f"abu {n}") for n in range(100)]
SHORT_SENTENCES = [(f"Go to {n}.", f"Je {n}!") for n in range(100)]


@pytest.mark.parametrize(
    ("rows", "settings", "is_drawn_from"),
    [
        (TERMS, {}, False),
        (DEFINITIONS, {}, False),
        (SHORT_SENTENCES, {}, True),
        (SHORT_SENTENCES, {"train_only": True}, False),
        (TERMS, {"train_only": False}, True),
    ],
)
def test_word_lists_and_marked_sources_are_only_trained_on(folder, rows, settings, is_drawn_from):
    save(folder / "other.tsv", rows)
    edit_params(folder, {TRAIN: ["sheet.tsv", {"path": "other.tsv", **settings}]})
    dev, test, _ = run(folder, ROWS)
    assert bool({*dev, *test} & set(rows)) == is_drawn_from
    assert set(prepared(folder, "en-ha")) == {*ROWS, *rows} - {*dev, *test}


def test_each_file_of_a_glob_may_be_a_word_list(folder):
    save(folder / "terms.tsv", TERMS)
    edit_params(folder, {TRAIN: "*.tsv"})
    dev, test, _ = run(folder, ROWS)
    assert {*dev, *test} < set(ROWS)


def test_terms_that_were_drawn_stay_drawn(folder):
    *before, warnings = run(folder, TERMS, "sheet.tsv")
    assert "only word lists" in warnings
    save(folder / "more.tsv", ROWS)
    edit_params(folder, {TRAIN: [{"path": "sheet.tsv", "train_only": True}, "more.tsv"]})
    assert list(run(folder, TERMS)[:2]) == before


def test_a_pair_with_nothing_to_draw_from_is_refused_before_any_stage(folder):
    edit_params(folder, {TRAIN: {"path": "sheet.tsv", "train_only": True}})
    with pytest.raises(UserError, match="every source is `train_only`; give `dev` and `test`"):
        checked(folder)
