"""Tiny models, really trained, saved as systems and decoded."""

import pytest
import torch

from support import toy
from support.models import TINY, new_model, toy_stream, train
from teachback.config.languages import Direction
from teachback.config.models import Decoding, Runtime
from teachback.errors import UserError
from teachback.evaluation.metrics import score
from teachback.training.mixture import Mixture, Part
from teachback.training.system import save_system
from teachback.training.validation import Validator
from teachback.translation.manifest import ModelManifest
from teachback.translation.translator import load_system

EN_HA, EN_ZU = Direction.parse("en-ha"), Direction.parse("en-zu")


def as_system(model, vocabulary, folder, **fields):
    manifest = ModelManifest(architecture=TINY, max_sentence_tokens=100, **fields)
    save_system(model, vocabulary, manifest, folder)
    return load_system(folder, Decoding(), Runtime(threads=1))


@pytest.fixture
def task(vocabulary, tmp_path):
    """The mixture, the dev streams and a scratch folder."""
    mixture = Mixture.of([Part(toy_stream("en-ha", 500, "train", vocabulary, tmp_path))])
    return mixture, [toy_stream("en-ha", 30, "dev", vocabulary, tmp_path)], tmp_path


def test_a_tiny_model_learns_to_translate_unseen_sentences(vocabulary, task, tmp_path):
    seen = set(toy.rows(["en", "ha"], 500, "train"))
    unseen = [row for row in toy.rows(["en", "ha"], 50, "test") if row not in seen]
    sources, references = map(list, zip(*unseen, strict=True))
    model = new_model(vocabulary)

    def bleu(name):
        system = as_system(model, vocabulary, tmp_path / name, directions=[EN_HA])
        return score(system.translate(sources, EN_HA), references, "ha")["bleu"]

    assert bleu("untrained") < 5
    train(model, *task)
    assert bleu("trained") > 90


def test_the_tag_decides_the_output_language(vocabulary, tmp_path):
    def streams(count, seed):
        return [
            toy_stream(f"en-{to}", count, seed, vocabulary, tmp_path, [vocabulary.language_tag(to)])
            for to in ("ha", "zu")
        ]

    model = new_model(vocabulary)
    train(model, Mixture.of(list(map(Part, streams(300, "train")))), streams(20, "dev"), tmp_path)
    system = as_system(
        model, vocabulary, tmp_path / "system", directions=[EN_HA, EN_ZU], language_tags=True
    )

    sources = toy.lines("en", 20, "test")
    for direction in (EN_HA, EN_ZU):
        written = set(" ".join(system.translate(sources, direction)).split())
        assert written == set(toy.WORDS[direction.target])


def test_the_seed_decides_the_weights(vocabulary, task):
    def embedding(seed):
        model = new_model(vocabulary, dropout=0.2)
        train(model, *task, updates=5, seed=seed)
        return model.embedding

    assert torch.equal(embedding(seed=1), embedding(seed=1))
    assert not torch.equal(embedding(seed=1), embedding(seed=2))


def test_training_stops_when_dev_stops_improving_and_ends_on_its_best(vocabulary, task):
    mixture, _, folder = task
    other_language = [toy_stream("en-zu", 30, "dev", vocabulary, folder)]
    model = new_model(vocabulary)

    outcome = train(
        model, mixture, other_language, folder, validate_every=10, patience=2, average_checkpoints=1
    )

    best = min(outcome.curve, key=lambda point: point["dev_loss"])
    assert outcome.stopped_early
    assert outcome.updates == best["update"] + 20
    final = Validator(other_language, 4096, torch.device("cpu"))(model)["dev_loss"]
    assert final == pytest.approx(best["dev_loss"])


def test_checkpoints_are_averaged_where_that_helps(vocabulary, task):
    # A rate that hardly decays leaves the weights jumping about the optimum.
    outcome = train(
        new_model(vocabulary), *task, decay="inverse_sqrt", validate_every=10, patience=None
    )
    assert len(outcome.averaged_updates) > 1
    assert outcome.dev_loss < min(point["dev_loss"] for point in outcome.curve)


def test_a_diverged_run_says_what_to_change(vocabulary, task):
    with pytest.raises(UserError, match=r"diverged.*learning_rate"):
        train(new_model(vocabulary), *task, updates=5, learning_rate=1e30)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_model_learns_on_a_gpu(vocabulary, task):
    assert train(new_model(vocabulary).cuda(), *task).dev_loss < 0.3
