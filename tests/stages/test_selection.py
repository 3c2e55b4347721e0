from contextlib import chdir
from pathlib import Path

import pytest

from support.workspaces import graph_in

WEAK, STRONG = Path("outputs/models/baseline/en-ha"), Path("outputs/models/teacher-bt1")


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    ("candidates", "margins", "winner"),
    [
        ({"weak": WEAK, "strong": STRONG}, {}, "strong"),
        ({"strong": STRONG, "weak": WEAK}, {}, "strong"),
        ({"cheap": STRONG, "dear": STRONG}, {}, "cheap"),
        ({"weak": WEAK, "strong": STRONG}, {"strong": 100.0}, "weak"),
    ],
)
def test_the_best_on_dev_is_copied_byte_for_byte(
    trained, context, tmp_path, candidates, margins, winner
):
    changes = {"candidates": candidates, "margins": margins, "out": tmp_path / "winner"}
    job = graph_in(trained).stages["final-en-ha"].job.model_copy(update=changes)
    with chdir(trained):
        assert job.run(context).winner == winner
    assert contents(job.out) == contents(trained / candidates[winner])
