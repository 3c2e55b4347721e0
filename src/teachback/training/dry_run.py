"""One pass of a full-sized model over random tokens: whether it fits, and how long it takes."""

import time

import numpy as np

from teachback.config.models import Architecture, Runtime, Training
from teachback.errors import UserError
from teachback.training.backward import Backward
from teachback.training.data.examples import Example, Translation
from teachback.training.data.loader import make_passes
from teachback.training.data.packing import ROUND_TOKENS
from teachback.training.device import product_precision
from teachback.training.model.transformer import Transformer
from teachback.training.optim.muon import optimiser_for

_MODEST_PASS = 4096  # training finds a larger one if it fits


def dry_run_update(
    shape: Architecture, vocabulary_size: int, settings: Training, runtime: Runtime
) -> float:
    """In seconds. Its sentences are the longest allowed, which need the most memory."""
    tokens = min(settings.batch_tokens, runtime.micro_batch_tokens or _MODEST_PASS)
    length = min(settings.max_sentence_tokens, tokens)
    examples = random_examples(tokens // length, length, vocabulary_size)
    model = Transformer(shape, vocabulary_size, settings.dropout, length + ROUND_TOKENS)
    model.placed(runtime)
    precision = product_precision(runtime, shape)
    optimiser = optimiser_for(model, settings, precision)

    started = time.monotonic()
    passes = make_passes(examples, tokens, precision=precision)
    Backward(model, settings, precision)(passes)
    if not optimiser.step(settings.learning_rate).isfinite():
        raise UserError("a new model's gradient is not finite; try another driver or PyTorch build")
    return time.monotonic() - started


def random_examples(count: int, length: int, vocabulary_size: int) -> list[Example]:
    draws = np.random.default_rng(0).integers(vocabulary_size, size=(count, 2, length))
    return [Example(Translation.task, source, target) for source, target in draws.tolist()]
