import torch

from support.models import TINY, new_model
from teachback.training.checkpoints import BestCheckpoints, average, save_weights, start_from


def test_only_the_best_checkpoints_are_kept_and_averaged(vocabulary, tmp_path):
    models = [new_model(vocabulary, seed=seed) for seed in range(4)]
    best = BestCheckpoints(tmp_path, how_many=2)
    for update, (model, loss) in enumerate(zip(models, [3, 1, 4, 2], strict=True)):
        best.offer(model, update, loss)

    assert [checkpoint.update for checkpoint in best.kept] == [1, 3]
    assert len(list(tmp_path.iterdir())) == 2
    torch.testing.assert_close(
        average(best.kept)["encoder.embed_tokens.weight"],
        (models[1].embedding + models[3].embedding) / 2,
    )


def test_a_shallower_model_starts_from_evenly_spaced_layers(vocabulary, tmp_path):
    deep = new_model(vocabulary, TINY.model_copy(update={"encoder_layers": 5}), seed=1)
    shallow = new_model(vocabulary, TINY.model_copy(update={"encoder_layers": 3}), seed=2)
    save_weights(deep, tmp_path / "deep.safetensors")

    start_from(shallow, tmp_path / "deep.safetensors")

    for ours, theirs in zip(shallow.encoder.layers, deep.encoder.layers[::2], strict=True):
        assert torch.equal(ours.fc1.weight, theirs.fc1.weight)
    assert torch.equal(shallow.embedding, deep.embedding)
