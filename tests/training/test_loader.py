import os
import signal

import psutil
import pytest
import torch

from support.events import Listener
from support.models import toy_spec, train, weights_of
from teachback.errors import UserError, exhaustion_explained
from teachback.training.backward import Backward
from teachback.training.data.loader import Updates
from teachback.training.data.sampler import Sampler
from teachback.training.distributed.process_group import SINGLE_PROCESS


@pytest.fixture
def spec(vocabulary, tmp_path):
    return toy_spec(vocabulary, tmp_path, updates=6, batch_tokens=1024)


def updates_of(spec):
    return Updates(
        Sampler(spec.mixture, 100, 9, 1), range(1, 10), 40, SINGLE_PROCESS, torch.float32
    )


def contents(updates):
    return [([each.batch.labels.tolist() for each in x.passes], x.drawn) for x in updates]


def test_prefetching_gives_the_same_updates_and_outlives_a_signal_to_the_whole_job(spec):
    before = set(psutil.Process().children())
    prefetched = updates_of(spec).prefetched()
    first = next(prefetched)
    (worker,) = set(psutil.Process().children()) - before

    os.kill(worker.pid, signal.SIGTERM)

    assert contents([first, *prefetched]) == contents(updates_of(spec))
    assert not worker.is_running()


def with_room_for(tokens, monkeypatch):
    """As on a GPU, memory runs out when part of the gradient has been added."""
    real = Backward.__call__

    def accumulate(self, passes, *others):
        losses = real(self, passes, *others)
        if any(len(each.batch.labels) > tokens for each in passes):
            raise torch.OutOfMemoryError("CUDA out of memory")
        return losses

    monkeypatch.setattr(Backward, "__call__", accumulate)


def test_passes_are_halved_until_they_fit_and_the_model_is_the_same(spec, tmp_path, monkeypatch):
    roomy = train(spec, tmp_path / "roomy")
    with_room_for(300, monkeypatch)

    tight = train(spec, tmp_path / "tight", events := Listener())

    assert [note.split()[-2] for note in events.notes] == ["512", "256"]
    assert tight.examples_drawn == roomy.examples_drawn
    weights = (weights_of(tmp_path / each / "system") for each in ("roomy", "tight"))
    torch.testing.assert_close(*weights, atol=1e-5, rtol=0)


def test_a_model_that_never_fits_is_explained(spec, tmp_path, monkeypatch):
    with_room_for(0, monkeypatch)
    with pytest.raises(UserError, match="memory ran out"), exhaustion_explained():
        train(spec, tmp_path)
