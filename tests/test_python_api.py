"""What docs/python.md shows, on a workspace that needs no training."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu

import teachback
from support import toy
from support.workspaces import edit_params, make_workspace
from teachback.cli.main import main

ROOT = Path(__file__).parent.parent
EXAMPLES = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())


def test_a_workspace_runs_and_gives_what_the_commands_print(tmp_path, capsys, monkeypatch):
    changes = {"language_id.default": "none", "data.monolingual": {}}
    folder = make_workspace(tmp_path / "hausa", changes=changes)
    rows = list(dict.fromkeys(toy.rows(["en", "ha"], 20, "own")))
    toy.write_part(folder, "en-ha", "train", [("one", ""), *rows])
    workspace, started_in = teachback.Workspace(folder), Path.cwd()

    workspace.run(label="--odd label", until=["evaluate-copy", "prepare"])

    assert "Running stage 'evaluate-copy'" in capsys.readouterr().out
    assert [(x["label"], x["is_current"]) for x in workspace.runs()] == [("--odd label", True)]
    english, hausa = zip(*toy.rows(["en", "ha"], 20, seed="test"), strict=True)
    scores = {(x["set"], x["system"], x["direction"]): x for x in workspace.scores("--odd label")}
    assert scores["test", "copy", "en-ha"]["chrf"] == sacrebleu.corpus_chrf(english, [hausa]).score
    assert workspace.group_scores() == []
    (line,) = workspace.dropped(reason="missing")
    assert (line["file"], line["line"], line["text"]) == ("train.en", 1, ("one", ""))
    lineage = workspace.lineage("test/copy/en-ha")
    assert Path.cwd() == started_in

    monkeypatch.chdir(folder)
    assert main(["lineage", "test/copy/en-ha", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == lineage
    edit_params(folder, {"scoring.bye": "Domain"})
    with pytest.raises(
        teachback.UserError, match=r"^params.yaml needs mending:\n.*did you mean by"
    ):
        workspace.run()
    with pytest.raises(teachback.UserError, match="teachback init"):
        teachback.Workspace(tmp_path)


def test_the_api_imports_no_pytorch_dvc_or_mlflow():
    program = "import sys; from teachback import Workspace, score; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "dvc", "mlflow"}.intersection(loaded)


def test_the_manuals_example_of_scoring_gives_sacrebleus_figures_as_plain_data():
    exec(EXAMPLES[1], names := {})
    ours, references, scores = names["ours"], names["references"], names["scores"]

    assert scores["bleu"] == sacrebleu.corpus_bleu(ours, [references]).score
    assert {type(each) for each in scores.values()} == {float, str, int}
    with_gap = teachback.score([*ours, "a"], [*references, " "], language="HA")
    assert (with_gap["chrf"], with_gap["skipped"]) == (scores["chrf"], 1)


@pytest.mark.parametrize(
    ("lists", "error", "message"),
    [
        ((["a"], ["a", "b"]), teachback.UserError, "1 and 2 lines"),
        ((["a"],), teachback.UserError, "no line has a reference"),
        (("ab", "ab"), TypeError, "not one string"),
        (([float("nan")], ["a"]), TypeError, "line 1 is nan"),
    ],
)
def test_what_cannot_be_scored_is_refused(lists, error, message):
    with pytest.raises(error, match=message):
        teachback.score(*lists, language="ha")
