"""Tiny models, and streams of toy text to train them on."""

from uuid import uuid4

import torch

from support import toy
from support.events import Listener
from teachback.config.models import Architecture, Training
from teachback.corpus.token_file import TokenFile
from teachback.training import loop
from teachback.training.examples import Translation
from teachback.training.model import Transformer

TINY = Architecture(encoder_layers=1, decoder_layers=1, width=64, feed_forward=64, heads=4)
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


def token_file(lines, vocabulary, folder):
    file = TokenFile(folder / uuid4().hex, len(vocabulary))
    file.extend(vocabulary.encode(lines))
    return file


def toy_stream(direction, count, seed, vocabulary, folder, tags=()):
    columns = zip(*toy.rows(direction.split("-"), count, seed), strict=True)
    source, target = (token_file(column, vocabulary, folder) for column in columns)
    return Translation(direction, source, target, tags)


def train(model, mixture, dev, folder, **changes):
    settings = QUICK.model_copy(update=changes)
    return loop.train(model, mixture, dev, settings, 4096, folder, Listener())
