import numpy as np
import pytest
import torch
import torch.nn.functional as F

from support import toy
from support.models import new_model, token_file, toy_stream
from teachback.config.models import Masking, Noise
from teachback.training import loss as loss_module
from teachback.training.layers import Dropout
from teachback.training.loop import TaskLosses, accumulate_gradients
from teachback.training.loss import smoothed_loss
from teachback.training.objectives.dae import Denoising
from teachback.training.objectives.mlm import MaskedWords
from teachback.training.optimiser import BETAS, EPSILON, Adam
from teachback.training.packing import collate

CPU = torch.device("cpu")


@pytest.fixture
def examples(vocabulary, tmp_path):
    text = token_file(toy.lines("ha", 12, seed=1), vocabulary, tmp_path)
    streams = [
        toy_stream("en-ha", 12, 1, vocabulary, tmp_path),
        MaskedWords("ha", text, vocabulary, Masking()),
        Denoising("ha", text, vocabulary, Noise()),
    ]
    rng = np.random.default_rng(0)
    return {each.task: [each.example(index, rng, 0) for index in range(12)] for each in streams}


def gradients(vocabulary, examples, tokens_per_pass=4096):
    model = new_model(vocabulary)
    accumulate_gradients(model, examples, 0.1, tokens_per_pass, TaskLosses())
    return {name: each.grad for name, each in model.named_parameters() if each.grad is not None}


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


def test_sentences_that_share_a_row_do_not_see_each_other(vocabulary, examples):
    short = examples["mt"]
    long = type(short[0])("mt", short[0].source * 5, short[0].target * 5)
    model = new_model(vocabulary)

    together = collate([long, *short], CPU)
    alone = torch.cat([model(collate([example], CPU)) for example in [long, *short]])

    assert len(together.source.owners) < len(short)
    torch.testing.assert_close(model(together), alone)


def test_the_chunked_loss_is_pytorchs_label_smoothed_cross_entropy(monkeypatch):
    monkeypatch.setitem(loss_module._LOGITS_AT_ONCE, "cpu", 1)
    torch.manual_seed(0)
    states, embedding = (torch.randn(rows, 8, requires_grad=True) for rows in (300, 50))
    labels, weights = torch.randint(50, (300,)), torch.rand(300) / 300

    ours, nll = smoothed_loss(states, embedding, labels, weights, 0.1)
    logits = states @ embedding.T
    theirs = F.cross_entropy(logits, labels, label_smoothing=0.1, reduction="none") @ weights

    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(nll, F.cross_entropy(logits, labels, reduction="none"))
    torch.testing.assert_close(
        torch.autograd.grad(ours, [states, embedding]),
        torch.autograd.grad(theirs, [states, embedding]),
    )


def test_adam_steps_as_pytorchs_adamw_does():
    ours, theirs = (torch.nn.Parameter(torch.linspace(-1, 1, 7)) for _ in range(2))
    adam = Adam([ours], weight_decay=0.1)
    adamw = torch.optim.AdamW([theirs], 0.01, BETAS, EPSILON, weight_decay=0.1)
    for _ in range(5):
        (ours**3 + theirs**3).sum().backward()
        adam.step(0.01)
        adamw.step()
        adamw.zero_grad()
    torch.testing.assert_close(ours, theirs)


def test_dropout_has_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.3), torch.ones(333, 301)
    assert (dropout(ones) == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert dropout(ones).mean().item() == pytest.approx(1, abs=0.01)
    assert torch.equal(dropout.eval()(ones), ones)
