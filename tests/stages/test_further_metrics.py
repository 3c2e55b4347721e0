"""spBLEU and COMET."""

import os
import shutil
import sys
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest
from sacrebleu.metrics import BLEU

from support import toy
from support.workspaces import graph_in, graph_of, minimal_params
from teachback.errors import UserError
from teachback.stages.evaluate.comet import Comet
from teachback.stages.evaluate.spbleu import SpBleu

# It takes comet-score's arguments and writes its JSON. A line scores the share of words it has.
COMET_SCORE = f"""#!{sys.executable}
import argparse, json, os
parser = argparse.ArgumentParser(allow_abbrev=False)
for flag in ("sources", "translations", "references", "model", "gpus", "to_json"):
    parser.add_argument("--" + flag, required=True)
for flag in ("quiet", "only_system"):
    parser.add_argument("--" + flag, action="store_true")
given = parser.parse_args()
assert given.model.endswith(".ckpt") and os.path.exists(given.model) and given.gpus == "0"
files = [open(x).readlines() for x in (given.sources, given.translations, given.references)]
rows = [
    dict(src=x, mt=y, ref=z, COMET=len({{*y.split()}} & {{*z.split()}}) / len(z.split()))
    for x, y, z in zip(*files, strict=True)
]
json.dump({{given.translations: rows}}, open(given.to_json, "w"))
"""


@pytest.fixture
def translations(trained):
    with chdir(trained):
        yield graph_in(trained).stages["significance"].job.translations


@pytest.fixture
def comet(translations, tmp_path, context):
    def run(command, model):
        job = Comet(
            hub=None, revision=None, files=model, translations=translations, out=tmp_path / "out"
        )
        runtime = context.runtime.model_copy(update={"comet_command": str(command)})
        return job.run(replace(context, runtime=runtime)).scores

    return run


def test_spbleu_is_sacrebleus_with_the_same_model(translations, tmp_path, context, monkeypatch):
    (models := tmp_path / "models").mkdir()
    shutil.copyfile("outputs/vocabularies/en-ha.model", models / "flores200sacrebleuspm")
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_spm.SACREBLEU_DIR", str(tmp_path))

    scores = SpBleu(translations=translations, sentencepiece=models).run(context).scores

    for each in translations.read():
        for name, lines in each.hypotheses.items():
            theirs = BLEU(tokenize="flores200").corpus_score(lines, each.text.references)
            assert scores[each.set_name][name][str(each.direction)]["spbleu"] == theirs.score


def test_each_system_gets_the_mean_of_its_own_lines_comet(comet, translations, tmp_path):
    toy.write(command := tmp_path / "comet-score", [COMET_SCORE]).chmod(0o755)
    toy.write(tmp_path / "model/checkpoints/model.ckpt", [])

    scores = comet(command, tmp_path / "model")

    for each in translations.read():
        for name, lines in each.hypotheses.items():
            pairs = zip(lines, each.text.references[0], strict=True)
            expected = fmean(len({*y.split()} & {*z.split()}) / len(z.split()) for y, z in pairs)
            found = scores[each.set_name][name][str(each.direction)]["comet"]
            assert found == pytest.approx(100 * expected)
    with pytest.raises(UserError, match="pipx install unbabel-comet"):
        comet(tmp_path / "absent", tmp_path / "model")


@pytest.mark.slow
def test_the_real_command_scores_every_system(comet, translations):
    if not (shutil.which("comet-score") and (model := os.environ.get("COMET_MODEL"))):
        pytest.skip("it needs comet-score on PATH, and a model's folder in COMET_MODEL")
    scores = comet("comet-score", Path(model))["test"]
    assert scores.keys() == translations.systems.keys()
    assert scores["final"]["en-ha"]["comet"] != scores["copy"]["en-ha"]["comet"]


def test_comet_unpickles_only_with_leave():
    with pytest.raises(UserError, match="add unpickle: true"):
        graph_of(minimal_params(changes={"scoring.comet.model": "masakhane/africomet-mtl"}))


def test_the_report_waits_for_them_and_no_model_does():
    scoring = {"spbleu": True, "comet": {"model": "masakhane/africomet-mtl", "unpickle": True}}
    graph = graph_of(minimal_params(changes={"scoring": scoring}))
    assert {"spbleu", "comet"} <= set(graph.needed_for(["report"]))
    assert not {"ingest-spbleu", "comet"} & set(graph.needed_for(["final-en-ha"]))
