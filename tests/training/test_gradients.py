import numpy as np
import pytest
import torch
import torch.nn.functional as F

from support.models import backward, examples_by_task, new_model, roughened
from teachback.config.models import Runtime
from teachback.training.data.loader import make_passes
from teachback.training.model.attention import RowAttention
from teachback.training.model.layers import Attention, Dropout
from teachback.training.model.rows import Cells, Rows
from teachback.training.optim.adam import BETAS, EPSILON, Adam

CPU = torch.device("cpu")


@pytest.fixture
def examples(vocabulary, tmp_path):
    return examples_by_task(12, vocabulary, tmp_path)


def gradients(vocabulary, examples, tokens_per_pass=4096):
    model = new_model(vocabulary)
    Adam(model.parameters(), weight_decay=0, clip_norm=None)
    backward(model, make_passes(examples, tokens_per_pass))
    return {name: each.grad for name, each in model.named_parameters() if each.grad.any()}


@pytest.mark.parametrize(
    ("task", "trained_parts"),
    [
        ("mlm", {"encoder", "mlm_head"}),
        ("dae", {"encoder", "decoder"}),
        ("mt", {"encoder", "decoder"}),
    ],
)
def test_each_task_sends_gradient_to_its_own_parts(vocabulary, examples, task, trained_parts):
    found = gradients(vocabulary, examples[task])
    assert {name.split(".")[0] for name in found} == trained_parts
    assert found["encoder.layers.0.fc1.weight"].abs().sum() > 0


def test_accumulating_small_passes_gives_the_gradient_of_one_large_pass(vocabulary, examples):
    mixed = [example for of_task in examples.values() for example in of_task]
    torch.testing.assert_close(gradients(vocabulary, mixed, 20), gradients(vocabulary, mixed))


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("is_cpu", [False, True])
def test_attention_in_rows_is_pytorchs_on_each_sentence_alone(is_cpu, causal, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cpu", is_cpu, raising=False)
    torch.manual_seed(0)
    query_lengths = np.array([9, 70, 20, 1, 32, 33, 12])
    key_lengths = query_lengths if causal else np.array([7, 6, 25, 3, 32, 40, 1])
    lengths = [query_lengths, key_lengths, key_lengths]
    inputs = [torch.randn(each.sum(), 12, requires_grad=True) for each in lengths]
    rows = Rows.of(np.maximum(query_lengths, key_lengths))
    queries, keys = (Cells(rows, each, 3, CPU) for each in lengths[:2])

    ours = RowAttention(queries, keys, causal)(*inputs)

    by_head = (
        tensor.unflatten(1, (3, 4)).transpose(0, 1).split(each.tolist(), dim=1)
        for tensor, each in zip(inputs, lengths, strict=True)
    )
    alone = [
        F.scaled_dot_product_attention(*sentence, is_causal=causal)
        for sentence in zip(*by_head, strict=True)
    ]
    theirs = torch.cat(alone, dim=1).transpose(0, 1).flatten(1)
    torch.testing.assert_close(ours, theirs)
    direction = torch.randn_like(ours)
    torch.testing.assert_close(
        *(torch.autograd.grad((each * direction).sum(), inputs) for each in (ours, theirs))
    )


def test_short_sentences_fill_the_rows_of_long_ones():
    rows = Rows.of(np.array([700, 300, 200, 60, 33, 31, 17, 15, 8]))
    assert rows.blocks == {768: 1, 512: 1, 64: 1, 32: 1}
    assert rows.starts.tolist() == [0, 768, 1068, 700, 1280, 1313, 1344, 1361, 760]


@pytest.mark.parametrize("clip_norm", [None, 3.5])
def test_adam_clips_and_steps_as_pytorchs_adamw_does(clip_norm):
    ours, theirs = (torch.nn.Parameter(torch.linspace(-1, 1, 8).view(2, 4)) for _ in range(2))
    adam = Adam([ours], weight_decay=0.1, clip_norm=clip_norm)
    adamw = torch.optim.AdamW([theirs], 0.01, BETAS, EPSILON, weight_decay=0.1)
    for scale in (0.1, 10, 0.5, 2):
        (scale * (ours**3 + theirs**3)).sum().backward()
        torch.nn.utils.clip_grad_norm_([theirs], clip_norm or float("inf"))
        adam.step(0.01)
        adamw.step()
        adamw.zero_grad()
    torch.testing.assert_close(ours, theirs)


def test_the_one_product_of_a_gpu_gives_the_attention_of_three(monkeypatch):
    attention, states, memory = roughened(Attention(8)), torch.randn(5, 8), torch.randn(3, 8)

    def attended():
        attend = F.scaled_dot_product_attention
        return attention(states, attend), attention(states, attend, memory)

    three = attended()
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    torch.testing.assert_close(attended(), three)
    assert not states.is_cpu


def test_only_matrices_decay(vocabulary):
    model = roughened(new_model(vocabulary))
    before = [each.detach().clone() for each in model.parameters()]
    Adam(model.parameters(), weight_decay=0.5, clip_norm=None).step(0.1)
    for was, now in zip(before, model.parameters(), strict=True):
        torch.testing.assert_close(now.data, was * (0.95 if was.ndim == 2 else 1))


def test_dropout_has_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.3), torch.ones(333, 301)
    assert (dropout(ones) == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert dropout(ones).mean().item() == pytest.approx(1, abs=0.01)
    assert torch.equal(dropout.eval()(ones), ones)


def test_activation_checkpointing_gives_the_same_gradient_and_keeps_less(vocabulary, examples):
    def learnt(is_on):
        model = new_model(vocabulary, dropout=0.2).placed(
            Runtime(threads=1, activation_checkpointing=is_on)
        )
        optimiser, kept = Adam(model.parameters(), weight_decay=0, clip_norm=None), []
        backward(model, passes := make_passes(examples["mt"], 4096))
        with torch.autograd.graph.saved_tensors_hooks(
            lambda x: kept.append(x.numel()) or x, lambda x: x
        ):
            model(passes[0].batch)
        return optimiser.gradient, sum(kept)

    (plain, stored), (checkpointed, fewer) = learnt(False), learnt(True)
    torch.testing.assert_close(checkpointed, plain)
    assert fewer < stored / 3
