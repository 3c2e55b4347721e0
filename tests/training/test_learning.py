"""Tiny models, really trained, saved as systems and decoded."""

from dataclasses import replace

import pytest
import torch

from support import toy
from support.models import EN_HA, new_model, saved, spec_of, toy_spec, toy_stream, train, weights_of
from teachback.config.languages import Direction
from teachback.config.models import Decoding, Runtime
from teachback.corpus.vocabulary import EOS
from teachback.evaluation.metrics import score
from teachback.training.data.mixture import Mixture, Part
from teachback.training.validation import Validator
from teachback.translation.export import EMBEDDING
from teachback.translation.translator import load_system

EN_ZU = Direction.parse("en-zu")


def translate(system, lines, direction=EN_HA):
    return load_system(system, Decoding(), Runtime(threads=1)).translate(lines, direction)


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_tiny_model_learns_to_translate_unseen_sentences(vocabulary, tmp_path, optimizer):
    seen = set(toy.rows(["en", "ha"], 500, "train"))
    unseen = [row for row in toy.rows(["en", "ha"], 50, "test") if row not in seen]
    sources, references = map(list, zip(*unseen, strict=True))

    def bleu(system):
        return score(translate(system, sources), references, "ha")["bleu"]

    assert bleu(saved(new_model(vocabulary), vocabulary, tmp_path / "untrained")) < 5
    train(toy_spec(vocabulary, tmp_path, optimizer=optimizer), tmp_path)
    assert bleu(tmp_path / "system") > 90


def test_the_tag_decides_the_output_language(vocabulary, tmp_path):
    def streams(count, seed):
        return [
            toy_stream(f"en-{to}", count, seed, vocabulary, tmp_path, [vocabulary.language_tag(to)])
            for to in ("ha", "zu")
        ]

    mixture = Mixture.of(list(map(Part, streams(300, "train"))))
    spec = spec_of(vocabulary, mixture, streams(20, "dev"))
    tagged = spec.manifest.model_copy(update={"directions": [EN_HA, EN_ZU], "language_tags": True})
    train(replace(spec, manifest=tagged), tmp_path)

    for direction in (EN_HA, EN_ZU):
        lines = translate(tmp_path / "system", toy.lines("en", 20, "test"), direction)
        assert set(" ".join(lines).split()) == set(toy.WORDS[direction.target])


def test_the_seed_decides_the_weights(vocabulary, tmp_path):
    def embedding(name, seed):
        train(toy_spec(vocabulary, tmp_path, updates=5, dropout=0.2, seed=seed), tmp_path / name)
        return weights_of(tmp_path / name / "system")[EMBEDDING]

    first = embedding("first", seed=1)
    assert torch.equal(first, embedding("again", seed=1))
    assert not torch.equal(first, embedding("other", seed=2))


@pytest.mark.parametrize("last_is_more_accurate", [False, True])
def test_an_overconfident_last_checkpoint_wins_if_it_is_right_more_often(
    vocabulary, tmp_path, monkeypatch, last_is_more_accurate
):
    dev_losses, seen = iter([2.0, 1.0, 3.0]), []

    def validate(_, model):
        seen.append(model.embedding.detach().clone())
        return {"dev_loss": next(dev_losses)}

    def accuracy(_, model):
        return torch.equal(model.embedding, seen[-1]) == last_is_more_accurate

    monkeypatch.setattr(Validator, "__call__", validate)
    monkeypatch.setattr(Validator, "accuracy", accuracy)
    changes = {"updates": 6, "validate_every": 2, "average_checkpoints": 1}

    outcome = train(toy_spec(vocabulary, tmp_path, **changes), tmp_path)

    update, dev_loss = (6, 3.0) if last_is_more_accurate else (4, 1.0)
    assert (outcome.averaged_updates, outcome.dev_loss) == ([update], dev_loss)
    assert torch.equal(weights_of(tmp_path / "system")[EMBEDDING], seen[update // 2 - 1])


def test_accuracy_is_the_share_of_tokens_that_the_model_finds_likeliest(vocabulary, tmp_path):
    model, dev = new_model(vocabulary), toy_spec(vocabulary, tmp_path).dev
    with torch.no_grad():  # so that it always says </s>
        model.decoder.layer_norm.weight.zero_()
        model.decoder.layer_norm.bias.copy_(model.embedding[EOS].mul_(10))
    tokens = sum(len(dev[0].target[x]) + 1 for x in range(len(dev[0])))
    accuracy = Validator(dev, Runtime(), torch.device("cpu")).accuracy(model)
    assert accuracy == pytest.approx(len(dev[0]) / tokens)


def test_training_stops_when_dev_stops_improving_and_ends_on_its_best(vocabulary, tmp_path):
    other_language = [toy_stream("en-zu", 30, "dev", vocabulary, tmp_path)]
    spec = toy_spec(vocabulary, tmp_path, validate_every=10, patience=2, average_checkpoints=1)

    outcome = train(replace(spec, dev=other_language), tmp_path)

    best = min(outcome.curve, key=lambda point: point["dev_loss"])
    assert outcome.stopped_early
    assert outcome.updates == best["update"] + 20
    model = new_model(vocabulary)
    model.load_state_dict(weights_of(tmp_path / "system"))
    final = Validator(other_language, Runtime(), torch.device("cpu"))(model)["dev_loss"]
    assert final == pytest.approx(best["dev_loss"])


def test_the_best_checkpoints_are_kept_and_averaged_where_that_helps(vocabulary, tmp_path):
    # A rate that hardly decays leaves the weights jumping about the optimum.
    jumpy = {"updates": 500, "learning_rate": 0.01, "decay": "inverse_sqrt"}
    spec = toy_spec(vocabulary, tmp_path, **jumpy, validate_every=10, patience=None)

    outcome = train(spec, tmp_path)

    best = sorted(outcome.curve, key=lambda point: point["dev_loss"])[:3]
    kept = {path.stem for path in tmp_path.glob("resume/update-*")}
    assert kept == {f"update-{point['update']}" for point in [*best, outcome.curve[-1]]}
    assert len(outcome.averaged_updates) > 1
    assert outcome.dev_loss < best[0]["dev_loss"]


def test_weights_can_be_read_by_whoever_can_read_the_rest(vocabulary, tmp_path):
    system = saved(new_model(vocabulary), vocabulary, tmp_path / "system")
    assert len({path.stat().st_mode for path in system.rglob("*") if path.is_file()}) == 1
