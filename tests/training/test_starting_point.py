import pytest
import torch

from support import toy
from support.models import TINY, new_model, saved
from teachback.corpus.vocabulary import train_vocabulary
from teachback.errors import UserError
from teachback.training.starting_point import start_from


def test_a_shallower_model_starts_from_evenly_spaced_layers(vocabulary, tmp_path):
    deep = new_model(vocabulary, TINY.model_copy(update={"encoder_layers": 5}), seed=1)
    shallow = new_model(vocabulary, TINY.model_copy(update={"encoder_layers": 3}), seed=2)

    start_from(shallow, vocabulary, saved(deep, vocabulary, tmp_path / "deep"))

    for ours, theirs in zip(shallow.encoder.layers, deep.encoder.layers[::2], strict=True):
        assert torch.equal(ours.fc1.weight, theirs.fc1.weight)
    assert torch.equal(shallow.embedding, deep.embedding)


def test_another_vocabularys_embeddings_carry_over_piece_by_piece(vocabulary, tmp_path):
    other = train_vocabulary(toy.lines("en", 200, 0), tmp_path / "other", 400, "bpe", ["en"])
    parent, model = new_model(other, seed=1), new_model(vocabulary, seed=2)

    start_from(model, vocabulary, saved(parent, other, tmp_path / "parent"))

    assert vocabulary.ids["▁dog"] != other.ids["▁dog"]
    assert torch.equal(model.embedding[vocabulary.ids["▁dog"]], parent.embedding[other.ids["▁dog"]])
    (spelling,) = other.encode(["tsoho"])
    assert len(spelling) > 1
    torch.testing.assert_close(
        model.embedding[vocabulary.ids["▁tsoho"]], parent.embedding[spelling].mean(0)
    )


def test_a_model_of_another_shape_is_refused_with_the_keys_to_change(vocabulary, tmp_path):
    parent = saved(new_model(vocabulary), vocabulary, tmp_path / "parent")
    model = new_model(vocabulary, TINY.model_copy(update={"decoder_layers": 2, "heads": 2}))
    with pytest.raises(UserError, match="decoder_layers: 1, heads: 4"):
        start_from(model, vocabulary, parent)
