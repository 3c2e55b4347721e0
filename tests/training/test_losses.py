import pytest
import torch
import torch.nn.functional as F

from support.models import MODERN, backward, examples_by_task, new_model
from teachback.config.models import Training
from teachback.training.data.loader import make_passes
from teachback.training.losses import chunks, criterion
from teachback.training.losses.cross_entropy import cross_entropy
from teachback.training.losses.prediction import Prediction


@pytest.fixture
def passes(vocabulary, tmp_path):
    return make_passes(examples_by_task(40, vocabulary, tmp_path)["mt"], 4096)


def test_any_loss_has_the_same_value_and_gradient_in_chunks(monkeypatch):
    monkeypatch.setitem(chunks._LOGITS_AT_ONCE, "cpu", 1)
    torch.manual_seed(0)
    inputs = torch.randn(300, 8).requires_grad_(), torch.randn(50, 8).requires_grad_()
    weights, seen = torch.rand(300), []

    def loss(logits, chunk):
        seen.append(len(logits))
        return logits.logsumexp(-1).square() @ weights[chunk] / 300

    ours = 3 * chunks.in_chunks(loss, *inputs)

    assert seen == [128, 128, 44]
    whole = 3 * loss(inputs[0] @ inputs[1].T, slice(None))
    torch.testing.assert_close(ours, whole)
    torch.testing.assert_close(*(torch.autograd.grad(each, inputs) for each in (ours, whole)))


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
def test_cross_entropy_and_its_gradient_are_pytorchs(dtype, tolerance):
    torch.manual_seed(0)
    logits = (3 * torch.randn(30, 50)).to(dtype).requires_grad_()
    labels, weights = torch.randint(50, (30,)), torch.rand(30)

    ours = cross_entropy(Prediction(logits, labels), Training(label_smoothing=0.2))

    theirs = F.cross_entropy(logits.float(), labels, label_smoothing=0.2, reduction="none")
    torch.testing.assert_close(ours, theirs, atol=tolerance, rtol=0)
    gradients = (torch.autograd.grad(each @ weights, logits) for each in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=tolerance / 3, rtol=0)


def test_a_label_with_no_chance_has_a_finite_loss():
    predicted = Prediction(torch.tensor([[500.0, 0.0]]), torch.tensor([1]))
    assert cross_entropy(predicted, Training()).isfinite()


def test_a_listed_loss_reaches_the_weights_with_no_gradient_of_its_own(
    vocabulary, passes, monkeypatch
):
    def entropy(predicted, settings):
        return -(predicted.log_probabilities.exp() * predicted.log_probabilities).sum(-1)

    monkeypatch.setattr(criterion, "LOSSES", [entropy])
    backward(ours := new_model(vocabulary, MODERN), passes)

    theirs = new_model(vocabulary, MODERN)
    logits = theirs(passes[0].batch) @ theirs.embedding.T
    torch.distributions.Categorical(logits=logits).entropy().mean().backward()
    torch.testing.assert_close(*([x.grad for x in each.parameters()] for each in (ours, theirs)))


def test_word_dropout_hides_its_share_of_the_tokens_but_never_the_first(vocabulary, passes):
    model, seen = new_model(vocabulary, MODERN), []
    model.encoder.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))

    backward(model, passes, word_dropout=0.3)

    is_hidden, is_start = ~seen[0].any(1), torch.from_numpy(passes[0].batch.source.positions == 0)
    assert is_hidden[~is_start].float().mean() == pytest.approx(0.3, abs=0.08)
    assert not is_hidden[is_start].any()
