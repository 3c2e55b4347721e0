"""Times training and decoding on random tokens. A CPU times a large model small, and scales up.

A CPU's times are CPU time, so that a busy machine gets the same budgets as an idle one.
"""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from teachback.config.models import Architecture, Decoding, Runtime, Training
from teachback.corpus.vocabulary import SPECIAL_PIECES
from teachback.errors import UserError
from teachback.training.backward import Backward
from teachback.training.data.examples import Example, TranslationTask
from teachback.training.data.loader import make_passes
from teachback.training.data.packed_arrays import ROUND_TOKENS
from teachback.training.device import count_gpus, count_processes, product_precision
from teachback.training.model.transformer import Transformer
from teachback.training.optim.muon import optimiser_for
from teachback.translation.beam_search import BeamSearch
from teachback.translation.export import export_ctranslate2

_SENTENCE_TOKENS, _POSITIONS = 32, 128
_MOST_LAYERS, _MOST_PIECES, _MOST_TOKENS = 2, 8000, 8192
_MULTIPLICATIONS_ON_A_CPU = 3e9  # in one probe: about half a second
_FEWEST_SENTENCES = 4
# A shared machine's speed drifts by a fifth over two seconds, and by a tenth over eight.
_MOST_ROUNDS, _MOST_SECONDS = 30, 8

_MODEST_PASS = 4096  # training finds a larger one if it fits


def time_update(shape: Architecture, pieces: int, settings: Training, runtime: Runtime) -> float:
    """In seconds."""
    model, scale = _stand_in(shape, pieces, runtime)
    precision = product_precision(runtime, shape)
    optimiser = optimiser_for(model.placed(runtime), settings, precision)
    backward, processes = Backward(model, settings, precision), count_processes(runtime)
    if processes > 1:  # as in training
        backward.graphs = None
    most = runtime.micro_batch_tokens or _MOST_TOKENS
    count = _sentences(model, min(settings.batch_tokens, most), runtime)
    examples = _of_many_lengths(count, len(model.embedding))
    passes = settings.batch_tokens / sum(each.size for each in examples) / processes

    clock = time.monotonic if count_gpus(runtime) else time.thread_time

    def one_round() -> float:
        started = clock()
        backward(make_passes(examples, most, precision=precision)).tolist()
        passed = clock()
        optimiser.step(settings.learning_rate).item()
        return (passed - started) * passes + clock() - passed

    with _beside_other_stages(runtime):
        one_round()  # to warm up
        end = clock() + _MOST_SECONDS
        return scale * median(one_round() for _ in range(_MOST_ROUNDS) if clock() < end)


def time_decoding(shape: Architecture, pieces: int, decoding: Decoding, runtime: Runtime) -> float:
    """In seconds for each token written."""
    model, scale = _stand_in(shape, pieces, runtime)
    names = [*SPECIAL_PIECES, *map(str, range(len(model.embedding) - len(SPECIAL_PIECES)))]
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    batches = 4 * count_gpus(runtime) or runtime.cores
    count = _sentences(model, runtime.decode_batch_tokens, runtime)
    runtime = runtime.model_copy(update={"decode_batch_tokens": count * _SENTENCE_TOKENS})
    sources = [names[-_SENTENCE_TOKENS:]] * count * batches
    with TemporaryDirectory() as folder:
        out = Path(folder, "model")
        export_ctranslate2(weights, model.positions.numpy(), model.shape, (names, names), out)
        search = BeamSearch(out, SPECIAL_PIECES, _SENTENCE_TOKENS, decoding, runtime)
        # CTranslate2 has a thread of its own for each core.
        clock, threads = (
            (time.monotonic, 1) if count_gpus(runtime) else (time.process_time, runtime.cores)
        )
        started = clock()
        written = sum(map(len, search(sources, [_SENTENCE_TOKENS] * len(sources))))
        return scale * (clock() - started) / threads / written


# One pass of a full-sized model over random tokens: whether it fits, and how long it takes.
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
    return [Example(TranslationTask.task, source, target) for source, target in draws.tolist()]


@contextmanager
def _beside_other_stages(runtime: Runtime) -> Iterator[None]:
    """What a machine calls two cores is often one, and then each is slower while both work."""
    others, done = 0 if count_gpus(runtime) else runtime.stages_at_once - 1, threading.Event()

    def work() -> None:
        matrix = np.ones((1024, 1024), np.float32)
        while not done.is_set():
            matrix @ matrix

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(others or 1) as pool:
        for _ in range(others):
            pool.submit(work)
        try:
            yield
        finally:
            done.set()


def _of_many_lengths(count: int, pieces: int) -> list[Example]:
    """As in real text, they need padding in attention."""
    lengths = np.linspace(_SENTENCE_TOKENS // 4, _SENTENCE_TOKENS * 7 // 4, count).astype(int)
    examples = random_examples(count, _POSITIONS, pieces)
    return [
        Example(each.task, each.source[:length], each.target[:length])
        for each, length in zip(examples, lengths, strict=True)
    ]


def _sentences(model: Transformer, tokens: int, runtime: Runtime) -> int:
    """As many as hold those tokens, or on a CPU as it gets through quickly."""
    affordable = _MULTIPLICATIONS_ON_A_CPU / model.shape.multiplications(len(model.embedding))
    tokens = tokens if count_gpus(runtime) else min(tokens, round(affordable))
    return max(_FEWEST_SENTENCES, tokens // _SENTENCE_TOKENS)


def _stand_in(shape: Architecture, pieces: int, runtime: Runtime) -> tuple[Transformer, float]:
    """With how many times more work the real model is."""
    if count_gpus(runtime):  # whose time is not in proportion to the work
        return Transformer(shape, pieces, dropout=0.1, positions=_POSITIONS), 1
    depths = {
        key: min(_MOST_LAYERS, getattr(shape, key)) for key in ("encoder_layers", "decoder_layers")
    }
    small, fewer = shape.model_copy(update=depths), min(pieces, _MOST_PIECES)
    scale = shape.multiplications(pieces) / small.multiplications(fewer)
    return Transformer(small, fewer, dropout=0.1, positions=_POSITIONS), scale
