import json

import pytest
import sacrebleu

from support import toy
from support.reading import put
from support.workspaces import edit_params, facts, make_workspace, prepared, run_without_dvc
from teachback.config.languages import Direction
from teachback.corpus.folder import read_rows
from teachback.corpus.scored_sets import read_test_sets
from teachback.errors import UserError
from teachback.files import file_digest

PAIR = "data.pairs.en-ha"


@pytest.fixture
def folder(tmp_path):
    return make_workspace(tmp_path, changes={"language_id.default": "none"})


def dev(folder, name="dev"):
    return list(read_rows(folder / "outputs/held-out/en-ha" / name, ["en", "ha"]))


def scored_sets(folder, direction="en-ha"):
    found = read_test_sets(folder / "outputs/held-out/en-ha/tests", Direction.parse(direction))
    return {name: list(zip(each.sources, *each.references, strict=True)) for name, each in found}


def test_filters_never_touch_dev_or_test_and_a_missing_reference_is_counted(folder):
    rows = [("<b>same  same</b>", "<b>same  same</b>"), ("cafe\u0301", "x" * 2000)] * 2
    dev_rows = [(f"{source}  2", f"{target}  2") for source, target in rows]
    for part, own in (("dev", dev_rows), ("test", rows)):
        toy.write_part(folder, "en-ha", part, [*own, ("no reference", "")])
    run_without_dvc(folder, "held-out-en-ha")
    assert (dev(folder), scored_sets(folder)["test"]) == (dev_rows, rows)
    assert facts(folder, "held-out-en-ha")["sources"][f"{PAIR}.test"]["dropped"] == {
        "missing a side": 1
    }


def test_the_combiner_never_trains_on_the_dev_lines_that_choose_the_final_system(folder):
    toy.write_part(folder, "en-ha", "dev", [(f"en {n % 450}", f"ha {n % 450}") for n in range(500)])
    events = run_without_dvc(folder, "held-out-en-ha")
    kept_out, trained_on = dev(folder, "dev-kept-out"), dev(folder, "dev-for-combiner")
    assert len(kept_out) == 250
    assert len(trained_on) == 200  # less the 50 that repeat a line which is kept out
    assert set(kept_out).isdisjoint(trained_on)
    assert not events.warnings


def test_neighbouring_dev_lines_stay_on_the_same_side_of_the_combiner(folder):
    toy.write_part(folder, "en-ha", "dev", [(f"en {n}", f"ha {n}") for n in range(500)])
    run_without_dvc(folder, "held-out-en-ha")
    numbers = [int(source.split()[1]) for source, _ in dev(folder, "dev-kept-out")]
    assert (len(numbers), len({number // 50 for number in numbers})) == (250, 5)


def test_a_small_dev_set_gets_a_warning(folder):
    (warning,) = run_without_dvc(folder, "held-out-en-ha").warnings
    assert "24 dev lines" in warning


def test_escaped_references_get_a_warning(folder):
    toy.write_part(folder, "en-ha", "test", [("it&apos;s red", "ja ne"), ("a dog", "kare")])
    assert "1 lines have entities" in run_without_dvc(folder, "held-out-en-ha").warnings[0]


def test_named_sets_directions_and_references_are_scored_and_held_out(folder):
    first, second = "red dog sees ja kare gani", "red dog sees the old bird today"
    put(folder, "news.tsv", f"red dog sees the old bird\t{first}\nsmall fish eats\tkifi ci\n")
    put(folder, "second.ha", f"{second}\n\n")
    put(folder, "back.tsv", "tsoho kare\told dog\n")
    put(folder, "corpus/mono/ha.txt", f"{second}\nina kwana\n")
    sources = [
        {"path": "news.tsv", "direction": "en-ha", "references": "second.ha"},
        {"path": "back.tsv", "direction": "ha-en", "columns": {"en": 2, "ha": 1}},
    ]
    edit_params(folder, {f"{PAIR}.more_tests": {"news": sources, "back": sources[1]}})

    run_without_dvc(folder, "evaluate-copy", "prepare-ha")

    assert list(scored_sets(folder)) == ["test", "news"]
    assert scored_sets(folder, "ha-en")["news"] == [("tsoho kare", "old dog")]
    assert prepared(folder, "ha") == [("ina kwana",)]
    copies = ["red dog sees the old bird", "small fish eats"]
    expected = sacrebleu.corpus_bleu(copies, [[first, "kifi ci"], [second, None]]).score
    assert facts(folder, "evaluate-copy")["scores"]["news"]["en-ha"]["bleu"] == expected > 50


def test_a_wmt_files_references_serve_the_direction_that_they_translate(folder):
    side = '<{0} lang="{1}"><seg id="1">{2}</seg></{0}>'.format
    sides = side("src", "en", "one") + side("ref", "ha", "ɗaya") + side("ref", "ha", "guda")
    put(folder, "test.xml", f"<dataset><doc>{sides}</doc></dataset>")
    edit_params(folder, {f"{PAIR}.test": "test.xml"})
    run_without_dvc(folder, "held-out-en-ha")
    assert scored_sets(folder)["test"] == [("one", "ɗaya", "guda")]
    assert scored_sets(folder, "ha-en")["test"] == [("ɗaya", "one")]


def test_lines_that_are_in_a_test_set_leave_dev_and_are_counted(folder):
    shared = [("Line 0!", "wani abu"), ("another wording", "layi 1"), *numbered(2, 5)]
    toy.write_part(folder, "en-ha", "dev", shared + numbered(50, 70))
    toy.write_part(folder, "en-ha", "test", numbered(0, 4))
    put(folder, "news.tsv", "line 4\tlayi 4\n")
    edit_params(folder, {f"{PAIR}.more_tests.news": "news.tsv"})

    events = run_without_dvc(folder, "held-out-en-ha")

    assert dev(folder) == dev(folder, "dev-kept-out") == numbered(50, 70)
    assert scored_sets(folder) == {"test": numbered(0, 4), "news": numbered(4, 5)}
    assert any("5 dev lines were also in a test set" in note for note in events.notes)


@pytest.mark.parametrize("is_drawn", [False, True])
def test_lines_of_another_pairs_test_set_leave_dev_and_are_counted(tmp_path, is_drawn):
    changes = {"data.pairs.en-zu.test": None} if is_drawn else {}
    folder = make_workspace(tmp_path, pairs=["en-ha", "en-zu"], changes=changes)
    run_without_dvc(folder, "held-out-en-zu")
    ((_, test),) = read_test_sets(folder / "outputs/held-out/en-zu/tests", Direction.parse("en-zu"))
    shared = [(line.upper(), f"wani {n}") for n, line in enumerate(test.sources[:5])]
    toy.write_part(folder, "en-ha", "dev", shared + numbered(50, 70))
    toy.write_part(folder, "en-ha", "test", numbered(0, 4))

    events = run_without_dvc(folder, "held-out-en-ha")

    assert dev(folder) == dev(folder, "dev-kept-out") == numbered(50, 70)
    assert any("5 dev lines were also in a test set" in note for note in events.notes)


def test_one_set_cannot_be_both_dev_and_test(folder):
    edit_params(folder, {f"{PAIR}.dev": "corpus/parallel/en-ha/test.{lang}"})
    with pytest.raises(UserError, match="every dev line is also a test line"):
        run_without_dvc(folder, "held-out-en-ha")


def numbered(start, stop):
    return [(f"line {n}", f"layi {n}") for n in range(start, stop)]


def split(folder, rows, **changes):
    toy.write_part(folder, "en-ha", "train", rows)
    edit_params(folder, {f"{PAIR}.dev": None, f"{PAIR}.test": None} | changes)
    run_without_dvc(folder, "prepare-en-ha")
    return dev(folder), scored_sets(folder)["test"]


def test_a_pair_without_dev_and_test_gets_a_seeded_split(folder):
    rows = numbered(0, 300)
    drawn_dev, drawn_test = split(folder, rows)

    assert len(drawn_dev) == len(drawn_test) == 30
    assert sorted(drawn_dev + drawn_test + prepared(folder, "en-ha")) == sorted(rows)
    assert set(drawn_dev) != set(rows[:30])
    assert split(folder, rows, **{"data.seed": 2})[0] != drawn_dev
    assert len(split(folder, rows, **{"data.split_lines": 7})[0]) == 7


def test_the_split_stays_frozen_when_data_is_added(folder):
    before = split(folder, numbered(0, 300))
    assert split(folder, numbered(300, 900) + numbered(0, 300)) == before
    assert len(prepared(folder, "en-ha")) == 900 - 60


def test_a_drawn_dev_set_avoids_the_test_set_that_is_given(folder):
    toy.write_part(folder, "en-ha", "test", numbered(0, 250))
    given = {f"{PAIR}.test": "corpus/parallel/en-ha/test.{lang}"}
    drawn_dev, test = split(folder, numbered(0, 300), **given)
    assert test == numbered(0, 250)
    assert set(drawn_dev) < set(numbered(250, 300))


def test_a_split_that_is_only_in_dvc_lock_is_not_silently_replaced(folder):
    split(folder, numbered(0, 300))
    (path,) = folder.glob("outputs/splits/*")
    out = {"path": str(path.relative_to(folder)), "md5": file_digest(path, "md5")}
    put(folder, "dvc.lock", json.dumps({"stages": {"split-en-ha": {"outs": [out]}}}))

    path.unlink()
    split(folder, numbered(0, 300))  # the same text draws the same sets
    path.unlink()
    with pytest.raises(UserError, match=r"dvc pull.*data\.seed"):
        split(folder, numbered(0, 900))


def test_too_little_text_to_split_is_refused(folder):
    with pytest.raises(UserError, match="too few to draw dev and test from"):
        split(folder, numbered(0, 9))


def test_a_kept_dev_set_stays_as_it_was_and_says_what_it_shares(tmp_path):
    folder = make_workspace(tmp_path, pairs=["en-ha", "en-zu"])
    for pair, part, rows in (("en-zu", "test", numbered(0, 5)), ("en-ha", "dev", numbered(3, 20))):
        toy.write_part(folder, pair, part, rows)
    run_without_dvc(folder, "held-out-en-ha")
    own = json.loads((folder / "outputs/fingerprints.json").read_bytes())["held-out-en-ha"]
    kept = {"stage": "held-out-en-ha", "fingerprint": own, "stored_as": "earlier"}
    toy.write(folder / "history/kept.jsonl", [json.dumps(kept)])

    notes = run_without_dvc(folder, "held-out-en-ha").notes

    assert dev(folder) == numbered(3, 20)
    assert any("chosen on 2 lines of another pair's test set" in note for note in notes)
