"""Against real gloo, in a group of one. test_processes.py has groups of two."""

import pytest
import torch
import torch.distributed as distributed

from support.models import backward, examples_by_task, new_model
from teachback.config.models import Training
from teachback.errors import UserError, exhaustion_explained
from teachback.training.backward import Backward
from teachback.training.data.loader import count_by_task, make_passes
from teachback.training.distributed.process_group import ProcessGroup
from teachback.training.optim.adam import Adam

pytestmark = pytest.mark.filterwarnings("ignore:`broadcast_buffers`")


@pytest.fixture
def passes(vocabulary, tmp_path):
    examples = [x for each in examples_by_task(12, vocabulary, tmp_path).values() for x in each]
    return make_passes(examples, 4096)


@pytest.fixture
def model(vocabulary):
    return new_model(vocabulary)


@pytest.fixture
def gradient(model):
    return Adam(model.parameters(), weight_decay=0, clip_norm=None).gradient


@pytest.fixture
def shared(model, gradient, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    store = distributed.FileStore(str(tmp_path / "store"), 1)
    distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    yield Backward(model, Training(), group=ProcessGroup())
    distributed.destroy_process_group()


def run_out_of_memory(*_):
    raise torch.OutOfMemoryError("CUDA out of memory")


def test_an_update_is_tried_again_if_memory_runs_out_before_anything_is_sent(
    vocabulary, passes, model, gradient, shared
):
    alone = new_model(vocabulary)
    expected = Adam(alone.parameters(), weight_decay=0, clip_norm=None).gradient
    backward(alone, passes)

    with (
        model.decoder.register_forward_hook(run_out_of_memory),
        pytest.raises(torch.OutOfMemoryError),
    ):
        shared(passes)
    gradient.zero_()
    shared(passes)

    torch.testing.assert_close(gradient, expected)


def test_memory_that_runs_out_while_the_gradient_is_sent_ends_training(passes, model, shared):
    with (
        model.encoder.layers[0].fc1.weight.register_hook(run_out_of_memory),
        pytest.raises(UserError, match=r"lower runtime\.micro_batch_tokens") as error,
        exhaustion_explained(),
    ):
        shared(passes[-1:])
    assert not isinstance(error.value.__cause__, torch.OutOfMemoryError)  # which is tried again


def test_a_process_with_no_examples_adds_nothing(passes, gradient, shared):
    assert not shared([], count_by_task(passes)).any()
    assert not gradient.any()
