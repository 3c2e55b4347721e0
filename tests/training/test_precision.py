"""bfloat16 and float16. A CPU without them emulates them, so these run anywhere."""

from contextlib import nullcontext

import pytest
import torch
import torch.nn.functional as F

from support.events import Listener
from support.models import (
    QUICK,
    TINY,
    backward,
    examples_by_task,
    new_model,
    toy_spec,
    train,
    weights_of,
)
from teachback.config.models import Runtime
from teachback.training.data.loader import make_passes
from teachback.training.data.packed_arrays import ROUND_TOKENS
from teachback.training.device import product_precision
from teachback.training.optim.adam import Adam
from teachback.training.spec import Progress
from teachback.training.speed import dry_run_update

WIDE = TINY.model_copy(update={"width": 128})


@pytest.fixture
def examples(vocabulary, tmp_path):
    return [x for each in examples_by_task(12, vocabulary, tmp_path).values() for x in each]


@pytest.fixture
def abilities(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: reported)
    reported = {"avx512_bf16": True}
    return reported


def losses_and_gradients(model, examples, precision):
    Adam(model.parameters(), weight_decay=0, clip_norm=None)
    passes = make_passes(examples, 100, precision=precision)
    losses = backward(model, passes, precision)
    return losses, {name: each.grad for name, each in model.named_parameters() if each.grad.any()}


def test_a_cpu_uses_it_only_where_it_is_native_allowed_and_the_model_is_wide(abilities):
    cpu = Runtime(device="cpu")
    assert product_precision(cpu, WIDE) == torch.bfloat16
    assert product_precision(cpu, TINY) == torch.float32
    assert product_precision(Runtime(device="cpu", mixed_precision=False), WIDE) == torch.float32
    abilities["avx512_bf16"] = False
    assert product_precision(cpu, WIDE) == torch.float32


def test_the_gradient_points_the_same_way_and_the_losses_are_close(vocabulary, examples):
    (exact_losses, exact), (rough_losses, rough) = (
        losses_and_gradients(new_model(vocabulary), examples, precision)
        for precision in (torch.float32, torch.bfloat16)
    )
    torch.testing.assert_close(rough_losses, exact_losses, rtol=0.005, atol=0)
    for name, gradient in exact.items():
        assert not rough[name].equal(gradient)
        assert F.cosine_similarity(rough[name].flatten(), gradient.flatten(), dim=0) > 0.98, name


def test_filling_rounds_every_layers_input_and_changes_no_result(vocabulary, examples, monkeypatch):
    plain = losses_and_gradients(new_model(vocabulary), examples, torch.float32)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    model, lengths = new_model(vocabulary), []
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.register_forward_pre_hook(lambda _, inputs: lengths.append(len(inputs[0])))

    torch.testing.assert_close(losses_and_gradients(model, examples, torch.bfloat16), plain)
    assert {length % ROUND_TOKENS for length in lengths} == {0}


def test_muon_learns_in_it_and_the_weights_stay_float32(vocabulary, tmp_path, abilities):
    settings = {"optimizer": "muon", "learning_rate": 0.01, "updates": 120, "warmup_updates": 20}
    spec = toy_spec(vocabulary, tmp_path, shape=WIDE, **settings)

    outcome = train(spec, tmp_path, events := Listener())

    assert "training in bfloat16" in events.notes
    assert outcome.dev_loss < 0.5
    assert {each.dtype for each in weights_of(tmp_path / "system").values()} == {torch.float32}


def test_sentences_may_be_limited_to_fewer_tokens_than_the_filling(abilities):
    settings = QUICK.model_copy(update={"max_sentence_tokens": 8})
    assert dry_run_update(WIDE, 100, settings, Runtime(device="cpu", threads=1)) > 0


@pytest.mark.parametrize(
    ("capability", "expected"),
    [((8, 0), torch.bfloat16), ((7, 5), torch.float16), ((6, 1), torch.float32)],
)
def test_a_gpu_gets_the_best_that_it_has(monkeypatch, capability, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: capability >= (8, 0))
    assert product_precision(Runtime(), TINY) == expected


@pytest.mark.filterwarnings("ignore:invalid value")
def test_float16_lowers_its_loss_scale_until_nothing_overflows_and_skips_no_update(
    vocabulary, tmp_path, monkeypatch
):
    spec = toy_spec(vocabulary, tmp_path, updates=12, optimizer="muon", warmup_updates=2)
    exact = train(spec, tmp_path / "exact")
    for module in ("loop", "gradients"):
        monkeypatch.setattr(
            f"teachback.training.{module}.product_precision", lambda *_: torch.float16
        )
    monkeypatch.setattr("teachback.training.loop.load_state", lambda *_: progress)
    progress = Progress(loss_scale=2**30)

    rough = train(spec, tmp_path / "rough", events := Listener())

    assert "training in float16" in events.notes
    assert 2**10 < progress.loss_scale < 2**30
    assert rough.examples_drawn == exact.examples_drawn
    assert rough.dev_loss != exact.dev_loss
    assert rough.dev_loss == pytest.approx(exact.dev_loss, abs=0.01)
