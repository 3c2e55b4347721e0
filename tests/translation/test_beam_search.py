import pytest
import torch

from support.models import new_model
from teachback.config.models import Decoding, Runtime
from teachback.translation.beam_search import BeamSearch
from teachback.translation.export import export_ctranslate2

CPU = Runtime(device="cpu", threads=1)


@pytest.fixture
def untrained(vocabulary, tmp_path):
    """It writes pieces at random, and the same ones each time."""
    model, pieces = new_model(vocabulary), vocabulary.pieces
    with torch.no_grad():
        model.decoder.layers[0].encoder_attn.out_proj.weight.mul_(30)  # so that the source matters
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    out = tmp_path / "model"
    export_ctranslate2(weights, model.positions.numpy(), model.shape, (pieces, pieces), out)
    return out


def translated(search, vocabulary):
    sources = [[piece] for piece in vocabulary.pieces[-20:]] + [[]]
    return search(sources, [4] * len(sources))


def test_suppressing_only_on_retry_as_a_gpu_does_gives_the_same_translations(untrained, vocabulary):
    greedy = Decoding(beam_size=1)
    free = translated(BeamSearch(untrained, [], 64, greedy, CPU), vocabulary)
    unwritable = free[0][0]
    assert 0 < sum(unwritable in each for each in free) < len(free) - 1
    search = BeamSearch(untrained, [unwritable], 64, greedy, CPU)
    at_once = translated(search, vocabulary)

    search.suppresses_only_on_retry = True

    assert translated(search, vocabulary) == at_once
    assert not any(unwritable in each for each in at_once)


def test_auto_precision_is_float32_on_a_cpu(untrained, vocabulary):
    auto, exact = (
        translated(BeamSearch(untrained, [], 64, Decoding(precision=each), CPU), vocabulary)
        for each in ("auto", "float32")
    )
    assert auto == exact
