import pytest
import torch
import torch.nn.functional as F

from support.models import MODERN, backward, examples_by_task, new_model
from teachback.config.models import Training
from teachback.training.data.loader import make_passes
from teachback.training.losses import chunks, criterion
from teachback.training.losses.consistency import consistency
from teachback.training.losses.cross_entropy import cross_entropy
from teachback.training.losses.prediction import Prediction


@pytest.fixture
def passes(vocabulary, tmp_path):
    return make_passes(examples_by_task(40, vocabulary, tmp_path)["mt"], 4096)


@pytest.fixture
def predicted():
    torch.manual_seed(0)
    return Prediction(torch.randn(2, 30, 50).log_softmax(-1), torch.randint(50, (30,)))


def test_any_loss_has_the_same_value_and_gradient_in_chunks(monkeypatch):
    monkeypatch.setitem(chunks._LOGITS_AT_ONCE, "cpu", 1)
    torch.manual_seed(0)
    inputs = torch.randn(2, 300, 8).requires_grad_(), torch.randn(50, 8).requires_grad_()
    weights, seen = torch.rand(300), []

    def loss(logits, chunk):
        seen.append(logits.shape[1])
        return logits.logsumexp(-1).mean(0).square() @ weights[chunk] / 300

    ours = 3 * chunks.in_chunks(loss, *inputs)

    assert seen == [128, 128, 44]
    whole = 3 * loss(inputs[0] @ inputs[1].T, slice(None))
    torch.testing.assert_close(ours, whole)
    torch.testing.assert_close(*(torch.autograd.grad(each, inputs) for each in (ours, whole)))


def test_cross_entropy_is_pytorchs_as_the_mean_of_the_views(predicted):
    first, second = (
        F.cross_entropy(view, predicted.labels, label_smoothing=0.2, reduction="none")
        for view in predicted.log_probabilities
    )
    ours = cross_entropy(predicted, Training(label_smoothing=0.2))
    torch.testing.assert_close(ours, (first + second) / 2)


def test_consistency_is_the_mean_of_both_divergences(predicted):
    views = predicted.log_probabilities
    both = F.kl_div(views, views.flip(0), log_target=True, reduction="none").sum(-1)
    torch.testing.assert_close(consistency(predicted, Training(consistency=3.0)), 3 * both.mean(0))


def test_a_listed_loss_reaches_the_weights_with_no_gradient_of_its_own(
    vocabulary, passes, monkeypatch
):
    def entropy(predicted, settings):
        return -(predicted.log_probabilities.exp() * predicted.log_probabilities).sum(-1).mean(0)

    monkeypatch.setattr(criterion, "LOSSES", [entropy])
    backward(ours := new_model(vocabulary, MODERN), passes)

    theirs = new_model(vocabulary, MODERN)
    logits = theirs(passes[0].batch) @ theirs.embedding.T
    torch.distributions.Categorical(logits=logits).entropy().mean().backward()
    torch.testing.assert_close(*([x.grad for x in each.parameters()] for each in (ours, theirs)))


def test_word_dropout_hides_its_share_of_the_tokens_but_never_the_first(vocabulary, passes):
    model, seen = new_model(vocabulary, MODERN), []
    model.encoder.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))

    backward(model, passes, word_dropout=0.3, consistency=1.0)

    first, second = (~each.any(1) for each in seen)
    is_start = torch.from_numpy(passes[0].batch.source.positions == 0)
    assert first[~is_start].float().mean() == pytest.approx(0.3, abs=0.08)
    assert not first[is_start].any()
    assert not first.equal(second)
