"""Someone else's translations, and scores by group. Neither needs a trained model."""

import json
import shutil
from contextlib import chdir

import pytest
import sacrebleu

from support import toy
from support.events import Listener
from support.workspaces import (
    checked,
    edit_params,
    facts,
    graph_of,
    make_workspace,
    minimal_params,
    run_without_dvc,
)
from teachback.errors import UserError
from teachback.pipeline.execution.runner import run_stage

ROWS = [(f"{x} {n}", f"{y} {n}") for n, (x, y) in enumerate(toy.rows(["en", "ha"], 30, "sheet"))]
HAUSA = [hausa for _, hausa in ROWS]
GOOGLE = {"scoring.translations": {"google": {"test": {"en-ha": "google.txt"}}}}


def scores_of_supplied(folder, lines):
    make_workspace(folder, changes=GOOGLE | {"glossary": "terms.tsv"})
    toy.write(folder / "terms.tsv", ["en\tha", "dog\tkare"])
    toy.write_part(folder, "en-ha", "test", [*ROWS[:5], ("no reference", ""), *ROWS[5:]])
    toy.write(folder / "google.txt", lines)
    run_without_dvc(folder, "evaluate-google")
    return facts(folder, "evaluate-google")["scores"]["test"]["en-ha"]


@pytest.mark.parametrize("lines", [[*HAUSA[:5], "kare", *HAUSA[5:], "", ""], [*HAUSA, ""]])
def test_a_file_may_follow_the_set_as_it_was_given_or_as_it_is_scored(tmp_path, lines):
    scores = scores_of_supplied(tmp_path, lines)
    assert (scores["chrf"], scores["terms"]) == (100, 100)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (HAUSA[1:], r"29 lines; give one for each of the 30 in outputs/\S+, or of the 31 that"),
        (HAUSA[1:] + HAUSA[:1], "seem not to translate outputs/held-out/en-ha/tests/test/en-ha/in"),
    ],
)
def test_a_file_of_other_lines_is_refused(tmp_path, lines, message):
    with pytest.raises(UserError, match=f"scoring.translations.google.test.en-ha.*{message}"):
        scores_of_supplied(tmp_path, lines)


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        ({"translations": {"final": {"test": {"en-ha": "a"}}}}, "the recipe uses this name"),
        ({"translations": {"x": {"tset": {"en-ha": "a"}}}}, "the sets of en-ha are dev, test"),
        ({"translations": {"x": {"test": {"en-zu": "a"}}}}, "no pair has en-zu"),
        ({"bar": {"chrf": {"en-zu": 40}}}, "scoring.bar.chrf: no pair has en-zu"),
        ({"bar": {"looping": 5}}, "write 0.05 for 5%"),
        ({"bar": {"terms": 95}}, "set `glossary` too"),
        ({"bar": {"comet": 70}}, "set `scoring.comet` too"),
    ],
)
def test_settings_that_could_not_be_met_are_refused_before_a_run(scoring, message):
    with pytest.raises(UserError, match=message):
        graph_of(minimal_params(changes={"scoring": scoring}))


def test_drawn_lines_are_grouped_by_the_source_and_the_column_that_they_came_from(tmp_path):
    rows = list(dict.fromkeys(toy.rows(["en", "ha"], 400, "train")))
    sources = {"train": ["sheet.csv", "more.{lang}"], "directions": "ha-en"}
    make_workspace(tmp_path, changes={"data.pairs.en-ha": sources, "scoring.by": "domain"})
    toy.write(tmp_path / "sheet.csv", ["en,Domain,ha", *(f"{x},Pets,{y}" for x, y in rows[:200])])
    for language, lines in zip(["en", "ha"], zip(*rows[200:], strict=True), strict=True):
        toy.write(tmp_path / f"more.{language}", lines)
    run_without_dvc(tmp_path, "evaluate-copy")
    job = checked(tmp_path).stages["report"].job

    with chdir(tmp_path):
        test = [x for x in job.translations.read() if x.set_name == "test"]
        (breakdown,) = job.breakdowns
        found = list(breakdown.scores(test, ["copy"], job.file_names, tmp_path))

    in_sheet = sum(english in dict(rows[:200]) for english in test[0].text.sources)
    rest = len(test[0].text.sources) - in_sheet
    assert {(x.by, x.group): x.lines for x in found if x.direction == "ha-en"} == {
        ("source", "sheet.csv (source 1)"): in_sheet,
        ("source", "more.en (source 2)"): rest,
        ("domain", "Pets"): in_sheet,
        ("domain", "(blank)"): rest,
    }


def test_the_report_sets_final_beside_them_and_quotes_no_test_line(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "workspace", symlinks=True)
    english, hausa = (
        (folder / f"corpus/parallel/en-ha/test.{x}").read_text().splitlines() for x in ("en", "ha")
    )
    google, domains = [*hausa[:10], *["kare"] * 10], ["Pets", "pets "] * 5 + ["Law"] * 10
    rows = zip(english, hausa, domains, google, strict=True)
    toy.write(folder / "test.tsv", ["en\tha\tDomain\tGoogle", *map("\t".join, rows)])
    scoring = {
        "translations": {"google": {"test": {"en-ha": {"path": "test.tsv"}}}},
        "by": ["Domain", "Dialect", "ha"],
        "bar": {"missed_names": {"ha-en": 0.1}},
    }
    scoring["translations"]["google"]["test"]["en-ha"]["columns"] = {"ha": "Google"}
    edit_params(folder, {"data.pairs.en-ha.test": "test.tsv", "scoring": scoring})
    # So that there are mistakes to quote, however well the model learnt.
    for name, lines in (("dev", 24), ("test", 20)):
        toy.write(folder / f"outputs/translations/final/{name}/en-ha.txt", ["ja 7"] * lines)
    checked(folder)
    with chdir(folder):
        for stage in ("ingest-en-ha-test", "evaluate-google", "significance", "report"):
            run_stage(stage, Listener())

    page, summary = (
        (folder / x).read_text() for x in ("outputs/report.html", "reports/summary.txt")
    )
    scores = json.loads((folder / "reports/scores.json").read_text())["test"]
    assert scores["google"]["en-ha"]["bleu"] == sacrebleu.corpus_bleu(google, [hausa]).score
    assert scores["final"]["en-ha"]["invented_numbers"] == 1
    assert scores["google"]["en-ha"]["invented_numbers"] == 0
    assert "bleu_p_google" in scores["final"]["en-ha"]
    groups = [x for x in facts(folder, "report")["groups"] if x["system"] == "google"]
    assert [(x["group"], x["lines"], x["chrf"] == 100) for x in groups] == [
        ("Pets", 10, True),
        ("Law", 10, False),
    ]
    assert "ja <mark>7</mark>" in page
    dev = (folder / "corpus/parallel/en-ha/dev.ha").read_text()
    shown = page.replace("<mark>", "").replace("</mark>", "") + summary
    assert not [x for x in hausa if f">{x}<" in shown and x not in dev]
    assert "column 'Dialect'" in summary
    assert "final ha-en misses scoring.bar: on dev, its missed_names has not been" in summary
