"""The benchmarks reach into the trainer, so a change there must not break them unseen."""

from importlib import import_module
from pathlib import Path

import pytest

from support import toy
from support.models import TINY

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


@pytest.fixture
def task(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    toy.write_corpus(tmp_path, ["en-ha"], [])
    return import_module("peers.task").Task.prepare(tmp_path / "corpus", "en-ha", 400, tmp_path)


def test_the_trainer_is_timed_on_updates_of_the_size_that_was_asked_for(task):
    timing = import_module("peers.training_speed")
    speed = timing.measure("teachback", task, TINY, 3, 1, timing.Setup(target_tokens=300))
    assert speed.tokens_per_update == pytest.approx(300, rel=0.1)


def test_autograd_is_compared_on_the_same_gradient(task):
    autograd = import_module("autograd")  # `compare` asserts that the gradients agree
    assert autograd.compare(task, TINY, threads=1, rounds=1).keys() == autograd.VARIANTS.keys()
