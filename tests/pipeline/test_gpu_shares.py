from functools import partial

import pytest

from support.processes import write_variable
from teachback.config.models import Runtime
from teachback.pipeline.execution.workers import VISIBLE, Workers, gpu_shares


@pytest.mark.parametrize(
    ("gpus", "visible", "at_once", "shares"),
    [
        (4, "", 2, ["0,2", "1,3"]),
        (3, "", 2, ["0,2", "1"]),
        (2, "5,GPU-a1", 2, ["5", "GPU-a1"]),
        (2, "", 3, ["0", "1", "0"]),
        (4, "", 1, []),
        (0, "", 2, []),
    ],
)
def test_stages_that_run_at_once_divide_the_gpus(monkeypatch, gpus, visible, at_once, shares):
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: gpus)
    monkeypatch.setattr(Runtime, "stages_at_once", at_once)
    monkeypatch.setenv(VISIBLE, visible)
    assert gpu_shares(Runtime()) == shares
    assert gpu_shares(Runtime(device="cpu")) == []


def test_a_stage_gets_the_gpus_that_an_ended_one_had(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONSAFEPATH", "1")
    workers = Workers(partial(write_variable, VISIBLE, tmp_path), [], gpus=["0,2", "1,3"])
    workers.start("first")
    workers.start("second")
    ended, _ = workers.wait()
    workers.start("third")
    assert [workers.wait()[1] for _ in range(2)] == [0, 0]

    seen = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert seen == {"first": "0,2", "second": "1,3", "third": seen[ended]}
