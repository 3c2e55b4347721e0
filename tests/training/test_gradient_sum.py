"""Against real gloo, in a group of one. test_processes.py has groups of two."""

import pytest
import torch
import torch.distributed as distributed

from support.models import examples_by_task, new_model
from teachback.training.data.loader import make_passes
from teachback.training.distributed.gradient_sum import GradientSum
from teachback.training.optim.adam import Adam
from teachback.training.update import accumulate_gradients


@pytest.fixture
def sent(tmp_path, monkeypatch):
    """Each tensor that is summed. It comes back doubled, as from two equal processes."""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    store = distributed.FileStore(str(tmp_path / "store"), 1)
    distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    real, tensors = distributed.all_reduce, []

    def all_reduce(tensor, **options):
        tensors.append(tensor)
        return real(tensor.mul_(2), **options)

    monkeypatch.setattr(distributed, "all_reduce", all_reduce)
    yield tensors
    distributed.destroy_process_group()


@pytest.fixture
def passes(vocabulary, tmp_path):
    examples = [x for each in examples_by_task(12, vocabulary, tmp_path).values() for x in each]
    return make_passes(examples, 4096)


def gradient_of(model):
    return Adam(model.parameters(), weight_decay=0, clip_norm=None).gradient


@pytest.mark.parametrize("runs_out_of_memory", [False, True])
def test_every_layer_is_sent_during_the_last_pass_and_the_sum_is_whole(
    vocabulary, passes, sent, runs_out_of_memory
):
    expected = gradient_of(model := new_model(vocabulary))
    for each in passes:
        accumulate_gradients(model, [each], 0.1)
    gradient = gradient_of(model := new_model(vocabulary))
    total = GradientSum(model)

    def fail_once_a_layer_is_sent(_):
        if sent:
            raise torch.OutOfMemoryError

    def update():
        accumulate_gradients(model, passes[:-1], 0.1)
        with total.last_pass():
            accumulate_gradients(model, passes[-1:], 0.1)

    if runs_out_of_memory:
        hook = model.encoder.layers[0].fc1.weight.register_hook(fail_once_a_layer_is_sent)
        with hook, pytest.raises(torch.OutOfMemoryError):
            update()
        gradient.zero_()
    update()
    assert len(sent) == model.shape.encoder_layers + model.shape.decoder_layers
    total.finish()

    torch.testing.assert_close(gradient, 2 * expected)
