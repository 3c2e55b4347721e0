"""Runs that were scored on different text."""

import csv

import pytest
import sacrebleu

from support import toy
from support.tracking import Workspace
from support.workspaces import edit_params, make_workspace

ROWS = [(f"line {n} is a b c", f"line {n} is a {'b' if n % 2 else 'x'} c ne") for n in range(200)]


def test_runs_are_compared_on_the_lines_that_they_share_or_not_at_all(tmp_path):
    changes = {"data.pairs.en-ha": {"train": "sheet.tsv", "directions": "en-ha"}}
    changes |= {"data.monolingual": {}, "language_id.check_sides": False}
    workspace = Workspace(make_workspace(tmp_path, changes=changes), {})

    def run(label, rows):
        toy.write(tmp_path / "sheet.tsv", map("\t".join, rows))
        output = workspace.call("teachback", "run", "--until", "evaluate-copy", "--label", label)
        sides = ("input", "reference-1")
        files = (tmp_path / f"outputs/held-out/en-ha/tests/test/en-ha/{x}.txt" for x in sides)
        return output, list(zip(*(x.read_text().splitlines() for x in files), strict=True))

    def compare(*labels, **options):
        flags = ["--system", "copy", "--set", "test", "--format", "csv"]
        return workspace.teachback("compare", *labels, *flags, **options)

    _, test = run("first", ROWS)
    rows = [(a, "wani abu dabam") if (a, b) in test[:3] else (a, b) for a, b in ROWS]
    output, _ = run("corrected", [row for row in rows if row != test[3]])
    assert "3 lines have been corrected in their source and 1 removed" in output

    warning, *table = compare("first", "corrected").splitlines()[-4:]
    assert "share 16 of 20 lines" in warning
    sources, references = zip(*test[4:], strict=True)
    expected = (
        "test (shared lines)",
        pytest.approx(sacrebleu.corpus_bleu(sources, [references]).score),
    )
    assert [(x["set"], float(x["mean"])) for x in csv.DictReader(table)] == [expected] * 2

    edit_params(tmp_path, {"data.seed": 2})
    run("redrawn", ROWS)
    assert "the scores do not compare" in compare("first", "redrawn", succeeds=False)
