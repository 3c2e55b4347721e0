"""A source's weight, tag, score column and filter function, and the similarity filter."""

import json
from contextlib import chdir

import pyarrow
import pyarrow.parquet
import pytest

from support import hugging_face, toy
from support.workspaces import (
    checked,
    edit_params,
    facts,
    graph_in,
    graph_of,
    make_workspace,
    minimal_params,
    prepared,
    run_without_dvc,
)
from teachback.cli.main import main
from teachback.errors import UserError
from teachback.pipeline import layout
from teachback.pipeline.recipe.score_steps import UNNAMED_PAGE
from teachback.training.data.mixture import Mixture

TRAIN = "data.pairs.en-ha.train"
OWN = "corpus/parallel/en-ha/train.{lang}"
ROWS = list(dict.fromkeys(toy.rows(["en", "ha"], 60, seed="mined")))
SCORED = [{"en": en, "ha": ha, "laser": n / 50} for n, (en, ha) in enumerate(ROWS)]


def fingerprints(folder):
    checked(folder)
    return json.loads((folder / layout.FINGERPRINTS).read_bytes())


def test_a_weight_and_a_tag_reach_training_in_both_directions(tmp_path, context):
    mined = {"path": "mined.tsv", "weight": 0.25, "tag": "mined"}
    make_workspace(tmp_path, changes={TRAIN: [OWN, mined], "multilingual.objectives": ["mt"]})
    toy.write(tmp_path / "mined.tsv", map("\t".join, ROWS))
    run_without_dvc(tmp_path, "baseline-en-ha", "vocab-multilingual")
    with chdir(tmp_path):
        job = graph_in(tmp_path).stages["multilingual-mt"].job
        data = job.data(context)
        groups = job.mixture("mt", data).tasks[0].groups

    for side, group in enumerate(groups):
        own, tagged = (part.stream for part in group)
        assert tagged.tags == [data.vocabulary.ids["<from:mined>"], *own.tags]
        lines = {data.vocabulary.decode(tagged.source[n]) for n in range(len(tagged))}
        assert len(lines) > 50
        assert lines <= {row[side] for row in ROWS}
        first, second = Mixture.of(group).probabilities(0)
        assert second / len(tagged) == pytest.approx(0.25 * first / len(own))


def write_scored(path):
    match path.suffix:
        case ".parquet":
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(SCORED), path)
        case ".jsonl":
            toy.write(path, map(json.dumps, SCORED))
        case ".csv":  # as Excel saves it in much of Europe
            rows = (f"{x['en']};{x['ha']};{x['laser']}".replace(".", ",") for x in SCORED)
            toy.write(path, ["en;ha;LASER", *rows])
        case _:
            toy.write(path, (f"{x['en']}\t{x['ha']}\t{x['laser']}" for x in SCORED))


@pytest.mark.parametrize(
    "source",
    [
        *(
            {"path": f"m.{x}", "score": {"column": "laser", "min": 0.5}}
            for x in ("parquet", "jsonl", "csv")
        ),
        {"path": "m.tsv", "columns": {"en": 1, "ha": 2}, "score": {"column": 3, "min": 0.5}},
    ],
)
def test_rows_below_a_sources_own_score_are_dropped(tmp_path, source):
    make_workspace(tmp_path, changes={TRAIN: source})
    write_scored(tmp_path / source["path"])
    run_without_dvc(tmp_path, "prepare-en-ha")
    assert facts(tmp_path, "prepare-en-ha")["dropped"]["low score"] == 25
    assert ROWS[25] in prepared(tmp_path, "en-ha")
    assert set(prepared(tmp_path, "en-ha")) <= set(ROWS[25:])


@pytest.mark.parametrize(
    ("path", "message"), [("m.csv", "its headings are en, ha, LASER"), (OWN, "has no columns")]
)
def test_a_score_column_that_is_not_there_is_refused(tmp_path, path, message):
    make_workspace(tmp_path, changes={TRAIN: {"path": path, "score": {"column": "x", "min": 1}}})
    write_scored(tmp_path / "m.csv")
    with pytest.raises(UserError, match=message):
        run_without_dvc(tmp_path, "prepare-en-ha")


def test_a_users_function_filters_and_its_code_is_versioned(tmp_path, capsys):
    make_workspace(tmp_path, changes={TRAIN: {"path": OWN, "filter": "mine.py:keep"}})
    toy.write(tmp_path / "mine.py", ["def keep(text):", "    return 'kare' not in text['ha']"])
    before = fingerprints(tmp_path)
    run_without_dvc(tmp_path, "prepare-en-ha")

    assert prepared(tmp_path, "en-ha")
    assert not [row for row in prepared(tmp_path, "en-ha") if "dog" in row[0]]
    with chdir(tmp_path):
        assert main(["dropped", "--source", "train", "--reason", "filter"]) == 0
    assert all("kare" in line for line in capsys.readouterr().out.splitlines() or [""])
    toy.write(tmp_path / "mine.py", ["keep = bool"])
    changed = {name for name, hashed in fingerprints(tmp_path).items() if hashed != before[name]}
    assert changed == {"ingest-en-ha-train+filter"}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def keep(", "mine.py cannot be loaded: SyntaxError"),
        ("other = bool", "mine.py has no function keep"),
        ("keep = lambda text: text['de']", r"keep raised KeyError\('de'\) at ha.txt, line 1"),
    ],
)
def test_a_fault_in_a_users_function_is_named(tmp_path, code, message):
    source = {"path": "corpus/mono/ha.txt", "filter": "mine.py:keep"}
    make_workspace(tmp_path, changes={"data.monolingual.ha": source})
    toy.write(tmp_path / "mine.py", [code])
    with pytest.raises(UserError, match=message):
        run_without_dvc(tmp_path, "prepare-ha")


@pytest.mark.parametrize("key", ["data.pairs.en-ha.dev", "data.monolingual.ha"])
def test_only_bitext_takes_a_weight(key):
    with pytest.raises(UserError, match="weight: unknown key"):
        graph_of(minimal_params(changes={key: {"path": "x.{lang}", "weight": 2}}))


def test_pairs_that_mean_different_things_are_dropped_and_shown(tmp_path):
    model = hugging_face.sentence_encoder(tmp_path / "encoder")
    similarity = {"model": str(model), "threshold": 0.95}
    changes = {TRAIN: "m.tsv", "filters.similarity": similarity, "multilingual.objectives": ["mt"]}
    folder = make_workspace(tmp_path / "work", changes=changes)
    shifted = [(ROWS[n][0], ROWS[n + 1][1]) for n in range(20)]
    toy.write(folder / "m.tsv", ["en\tha", "half\t", *map("\t".join, shifted + ROWS[20:])])
    run_without_dvc(folder)

    assert facts(folder, "prepare-en-ha")["dropped"]["different meanings"] == len(shifted)
    assert set(prepared(folder, "en-ha")) <= set(ROWS[20:])
    for report in (layout.DATA_REPORT, UNNAMED_PAGE):
        text = (folder / report).read_text()
        assert "0.95 to 1.00" in text
        assert "kept, at 0.95" in text
        assert "dropped, at 0." in text

    before = fingerprints(folder)
    edit_params(folder, {"filters.similarity.threshold": 0.5})
    changed = {name for name, hashed in fingerprints(folder).items() if hashed != before[name]}
    assert "prepare-en-ha" in changed
    assert "similarity-en-ha-train" not in changed
