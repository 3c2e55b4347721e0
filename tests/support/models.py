"""Tiny models, and streams of toy text to train them on."""

from uuid import uuid4

import ctranslate2
import numpy as np
import torch
from safetensors.torch import load_file

from support import toy
from support.events import Listener
from teachback.config.languages import Direction
from teachback.config.models import Architecture, Masking, Noise, Runtime, Training
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import EOS
from teachback.training.backward import Backward
from teachback.training.data.dae import Denoising
from teachback.training.data.examples import Example, TranslationTask
from teachback.training.data.mixture import Mixture, Part
from teachback.training.data.mlm import MaskedWords
from teachback.training.data.packed_arrays import collate
from teachback.training.engine import save_system, train_system
from teachback.training.model.transformer import Transformer
from teachback.training.spec import TrainingContext, TrainingSpec
from teachback.translation.manifest import WEIGHTS, ModelManifest

EN_HA = Direction.parse("en-ha")
TINY = Architecture(encoder_layers=1, decoder_layers=1, width=64, feed_forward=64, heads=4)
MODERN = TINY.model_copy(update={"positions": "rotary", "activation": "swiglu"})
QUICK = Training(
    updates=250,
    batch_tokens=256,
    learning_rate=0.005,
    warmup_updates=60,
    dropout=0.0,
    validate_every=100,
)


def new_model(vocabulary, shape=TINY, dropout=0.0, seed=0):
    torch.manual_seed(seed)
    return Transformer(shape, len(vocabulary), dropout, positions=1024)


def backward(model, passes, precision=torch.float32, **settings):
    return Backward(model, Training(**settings), precision)(passes)


def token_file(lines, vocabulary, folder):
    file = TokenFile.new(folder / uuid4().hex, len(vocabulary))
    file.extend(vocabulary.encode(lines))
    return file


def toy_stream(direction, count, seed, vocabulary, folder, tags=()):
    columns = zip(*toy.rows(direction.split("-"), count, seed), strict=True)
    source, target = (token_file(column, vocabulary, folder) for column in columns)
    return TranslationTask(direction, source, target, tags)


def spec_of(vocabulary, mixture, dev, shape=TINY, **changes):
    manifest = ModelManifest(directions=[EN_HA], architecture=shape, max_sentence_tokens=100)
    return TrainingSpec(manifest, vocabulary, QUICK.model_copy(update=changes), mixture, dev)


def toy_spec(vocabulary, folder, **changes):
    mixture = Mixture.of([Part(toy_stream("en-ha", 500, "train", vocabulary, folder))])
    dev = [toy_stream("en-ha", 30, "dev", vocabulary, folder)]
    return spec_of(vocabulary, mixture, dev, **changes)


def context_in(folder, events=None, **runtime):
    (scratch := folder / uuid4().hex).mkdir(parents=True)
    runtime = Runtime(**{"device": "cpu", "threads": 1, **runtime})
    return TrainingContext(runtime, scratch, folder / "resume", events or Listener())


def train(spec, folder, events=None, **runtime):
    """The system is `folder`/system."""
    return train_system(spec, context_in(folder, events, **runtime), folder / "system")


def weights_of(system):
    return load_file(system / WEIGHTS)


def saved(model, vocabulary, folder, **fields):
    manifest = ModelManifest(
        **{"directions": [EN_HA], **fields}, architecture=model.shape, max_sentence_tokens=100
    )
    save_system(model, vocabulary, manifest, folder)
    return folder


def roughened(model):
    """Fresh biases and norms are all alike, and would hide a mix-up."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return model.eval()


def log_probabilities(model, sources, targets):
    """Of each target token and each </s>, in one list."""
    examples = [Example("mt", [*x, EOS], [*y, EOS]) for x, y in zip(sources, targets, strict=True)]
    batch = collate(examples)
    every = (model(batch) @ model.embedding.T).log_softmax(-1)
    return every.gather(1, torch.from_numpy(batch.labels)[:, None])[:, 0].tolist()


def logits_of(model, source, target):
    return model(collate([Example("mt", [*source, EOS], [*target, EOS])])) @ model.embedding.T


def ctranslate2_log_probabilities(folder, sources, targets):
    """Likewise, from pieces."""
    results = ctranslate2.Translator(str(folder)).score_batch(list(sources), list(targets))
    return [value for result in results for value in result.log_probs]


def examples_by_task(count, vocabulary, folder):
    text = token_file(toy.lines("ha", count, seed=1), vocabulary, folder)
    streams = [
        toy_stream("en-ha", count, 1, vocabulary, folder),
        MaskedWords("ha", text, vocabulary, Masking()),
        Denoising("ha", text, vocabulary, Noise()),
    ]
    rng = np.random.default_rng(0)
    return {each.task: [each.example(index, rng, 0) for index in range(count)] for each in streams}
