"""Times training and decoding on random tokens. A large model is timed small, and scaled up."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.config.models import Architecture, Decoding, Runtime, Training
from teachback.corpus.vocabulary import SPECIAL_PIECES
from teachback.training.data.loader import make_passes
from teachback.training.device import count_gpus, count_processes, product_precision
from teachback.training.dry_run import random_examples
from teachback.training.model.transformer import Transformer
from teachback.training.optim.muon import optimiser_for
from teachback.training.update import accumulate_gradients
from teachback.translation.beam_search import BeamSearch
from teachback.translation.export import export_ctranslate2

_SENTENCE_TOKENS, _POSITIONS = 32, 128
_MOST_LAYERS, _MOST_PIECES, _MOST_TOKENS = 2, 8000, 8192
_MULTIPLICATIONS_ON_A_CPU = 3e9  # in one probe: about half a second
_FEWEST_SENTENCES = 4
_ROUNDS = 3  # the first warms up


def time_update(shape: Architecture, pieces: int, settings: Training, runtime: Runtime) -> float:
    """In seconds."""
    model, scale = _stand_in(shape, pieces)
    precision = product_precision(runtime, shape)
    optimiser = optimiser_for(model.placed(runtime), settings, precision)
    most, smoothing = runtime.micro_batch_tokens or _MOST_TOKENS, settings.label_smoothing
    count = _sentences(model, min(settings.batch_tokens, most), runtime)
    examples = random_examples(count, _SENTENCE_TOKENS, len(model.embedding))
    passes = settings.batch_tokens / (count * _SENTENCE_TOKENS) / count_processes(runtime)

    def one_round() -> float:
        started = time.monotonic()
        one_pass = make_passes(examples, most, precision=precision)
        accumulate_gradients(model, one_pass, smoothing, precision).tolist()
        passed = time.monotonic()
        optimiser.step(settings.learning_rate).item()
        return (passed - started) * passes + time.monotonic() - passed

    return scale * min(one_round() for _ in range(_ROUNDS))


def time_decoding(shape: Architecture, pieces: int, decoding: Decoding, runtime: Runtime) -> float:
    """In seconds for each token written."""
    model, scale = _stand_in(shape, pieces)
    names = [*SPECIAL_PIECES, *map(str, range(len(model.embedding) - len(SPECIAL_PIECES)))]
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    batches = 4 * count_gpus(runtime) or runtime.cores
    count = _sentences(model, runtime.decode_batch_tokens, runtime)
    runtime = runtime.model_copy(update={"decode_batch_tokens": count * _SENTENCE_TOKENS})
    sources = [names[-_SENTENCE_TOKENS:]] * count * batches
    with TemporaryDirectory() as folder:
        out = Path(folder, "model")
        export_ctranslate2(weights, model.sinusoids.numpy(), model.shape, (names, names), out)
        search = BeamSearch(out, SPECIAL_PIECES, _SENTENCE_TOKENS, decoding, runtime)
        started = time.monotonic()
        written = sum(map(len, search(sources, [_SENTENCE_TOKENS] * len(sources))))
        return scale * (time.monotonic() - started) / written


def _sentences(model: Transformer, tokens: int, runtime: Runtime) -> int:
    """As many as hold those tokens, or on a CPU as it gets through quickly."""
    affordable = _MULTIPLICATIONS_ON_A_CPU / model.shape.multiplications(len(model.embedding))
    tokens = tokens if count_gpus(runtime) else min(tokens, round(affordable))
    return max(_FEWEST_SENTENCES, tokens // _SENTENCE_TOKENS)


def _stand_in(shape: Architecture, pieces: int) -> tuple[Transformer, float]:
    """With how many times more work the real model is."""
    depths = {
        key: min(_MOST_LAYERS, getattr(shape, key)) for key in ("encoder_layers", "decoder_layers")
    }
    small, fewer = shape.model_copy(update=depths), min(pieces, _MOST_PIECES)
    scale = shape.multiplications(pieces) / small.multiplications(fewer)
    return Transformer(small, fewer, dropout=0.1, positions=_POSITIONS), scale
