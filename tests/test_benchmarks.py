"""The benchmarks reach into the trainer, so a change there must not break them unseen."""

from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import toy
from support.models import TINY

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


@pytest.fixture
def task(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    toy.write_corpus(tmp_path, ["en-ha"], [])
    return import_module("peers.task").Task.prepare(tmp_path / "corpus", "en-ha", 400, tmp_path)


@pytest.mark.parametrize("peer", ["teachback", "PyTorch"])
def test_a_trainer_is_timed_on_updates_of_the_size_that_was_asked_for(task, peer):
    timing = import_module("peers.training_speed")
    speed = timing.measure(peer, task, TINY, 3, 1, timing.Setup(target_tokens=300))
    assert speed.tokens_per_update == pytest.approx(300, rel=0.1)


def test_tokenised_text_is_scored_on_its_own_tokens_and_entities(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    published = import_module("published")
    (task,) = (each for each in published.TASKS if each.is_tokenised)
    toy.write(tmp_path / "test.en", ["he says &quot; hi &quot; to a dog ."])
    toy.write(tmp_path / "test.de", ["er sagt &quot; hallo &quot; zu einem hund ."])

    def score(line):
        translator = SimpleNamespace(translate=lambda *_, **__: [line])
        return published.score(task, translator, tmp_path, "en-de")

    assert score('er sagt " hallo " zu einem hund .') == pytest.approx(100)
    assert score('er sagt " hallo " zu einem hund.') < 90
