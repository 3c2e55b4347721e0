"""The glossary of params.yaml, from a run to an export."""

import json

import pytest

from support import toy
from support.tracking import Workspace
from support.workspaces import graph_in, make_workspace
from teachback import Translator

pytestmark = pytest.mark.workflow


def test_a_runs_glossary_is_scored_and_shipped_and_a_memory_only_if_asked_for(tmp_path):
    off = ("multilingual", "back_translation", "distillation", "combination")
    changes = {f"{step}.enabled": False for step in off} | {
        "data.pairs.en-ha.directions": ["en-ha"],
        "training.updates": 1,
        "training.learn_terms": True,
        "language_id.default": "none",
        "glossary": "terms.tsv",
    }
    make_workspace(folder := tmp_path / "workspace", changes=changes)
    term, other, *_ = (folder / "corpus/parallel/en-ha/test.en").read_text().splitlines()
    toy.write(folder / "terms.tsv", ["en\tha", f"{term}\tkalma"])
    toy.write(folder / "memory.tsv", ["en\tha", f"{other}\tsirri"])
    (workspace := Workspace(folder, {})).teachback("run")
    assert "glossary" not in graph_in(folder).needed_for(["final-en-ha"])
    scores = json.loads((folder / "reports/scores.json").read_text())["test"]
    assert [scores[name]["en-ha"]["terms"] for name in ("copy", "final")] == [0, 100]
    assert "Term accuracy" in (folder / "reports/index.html").read_text()

    toy.write(folder / "terms.tsv", ["en\tha", f"{term}\tnot scored"])
    assert "kalma" in workspace.call("teachback", "translate", text=term)
    workspace.teachback("export", tmp_path / "plain", "--force")
    workspace.teachback("export", tmp_path / "both", "--force", "--memory", "memory.tsv")
    assert Translator(tmp_path / "both").translate([term, other]) == ["kalma", "sirri"]
    assert json.loads((tmp_path / "plain/en-ha/system.json").read_text())["takes_terms"]
    assert {each.name for each in (tmp_path / "plain").glob("[gm]*")} == {"glossary"}
