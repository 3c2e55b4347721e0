"""Each failure says what to do, and leaves a state that training can go on from."""

import resource
from contextlib import contextmanager

import pytest
import torch

from support.events import Listener
from support.models import toy_spec, train, weights_of
from teachback.errors import UserError, exhaustion_explained
from teachback.training.checkpoints import STATE, load_state
from teachback.training.optim.adam import Adam


@pytest.fixture
def spec(vocabulary, tmp_path):
    return toy_spec(vocabulary, tmp_path, updates=30, validate_every=10)


class AtSecondValidation(Listener):
    def __init__(self, happen):
        super().__init__()
        self.happen = happen

    def measure(self, update, values):
        if update == 20:
            self.happen()


@contextmanager
def small_disk():
    """Yields a function that fills it."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        yield lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def assert_recovers(spec, folder):
    assert load_state({}, folder / "resume").update == 10
    train(spec, folder)
    train(spec, folder / "unbroken")
    expected = weights_of(folder / "unbroken/system")
    torch.testing.assert_close(weights_of(folder / "system"), expected, rtol=0, atol=0)


def test_a_write_that_finds_no_room_leaves_the_last_state_whole(spec, tmp_path):
    refused = pytest.raises(UserError, match="make room on the disk")
    with refused, small_disk() as fill, exhaustion_explained():
        train(spec, tmp_path, AtSecondValidation(fill))
    assert {path.name for path in tmp_path.glob("resume/*")} == {STATE, "update-10.safetensors"}
    assert_recovers(spec, tmp_path)


def test_a_full_device_is_explained():
    refused = pytest.raises(UserError, match="No space left on device; make room")
    with refused, exhaustion_explained(), open("/dev/full", "w") as file:  # noqa: PTH123
        file.write("text")


def test_exhausted_memory_names_the_setting_to_lower(spec, tmp_path):
    with (
        pytest.raises(UserError, match=r"lower runtime\.micro_batch_tokens"),
        exhaustion_explained(),
    ):
        train(spec, tmp_path, AtSecondValidation(lambda: torch.empty(1 << 55)))
    assert_recovers(spec, tmp_path)


def test_other_errors_are_not_taken_for_exhaustion():
    with pytest.raises(KeyError), exhaustion_explained():
        raise KeyError("a fault of ours")


def test_a_learning_rate_that_diverges_is_caught_at_once(vocabulary, tmp_path):
    with pytest.raises(UserError, match=r"diverged by update \d; lower learning_rate"):
        train(toy_spec(vocabulary, tmp_path, learning_rate=1e30), tmp_path)


def test_diverged_weights_never_replace_the_last_good_state(spec, tmp_path, monkeypatch):
    step, steps = Adam.step, []

    def poisoned(self, learning_rate):
        steps.append(learning_rate)
        if len(steps) == 11:
            self.gradient[0] = float("nan")
        return step(self, learning_rate)

    monkeypatch.setattr(Adam, "step", poisoned)
    with pytest.raises(UserError, match=r"diverged by update 11.*Update 10 is kept in"):
        train(spec, tmp_path, save_every_seconds=0)
    assert_recovers(spec, tmp_path)


def test_a_damaged_state_is_named(spec, tmp_path):
    (tmp_path / "resume").mkdir()
    (tmp_path / "resume" / STATE).write_bytes(b"not tensors")
    with pytest.raises(UserError, match=f"{STATE} is damaged; delete it"):
        train(spec, tmp_path)
