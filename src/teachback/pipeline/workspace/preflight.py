"""Tries this machine on a small task, so that a broken set-up shows before a long run."""

import random
import time
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.config.languages import Direction
from teachback.config.models import Architecture, Training
from teachback.config.schema import Config
from teachback.corpus.folder import read_column, write_rows
from teachback.corpus.vocabulary import train_vocabulary
from teachback.errors import UserError, exhaustion_explained
from teachback.evaluation.metrics import score
from teachback.events import Events
from teachback.files import write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import short_hash
from teachback.stages.job import Context
from teachback.stages.train.baseline import TrainBaseline
from teachback.translation.beam_search import decoding_gpus
from teachback.translation.translator import load_system

# Codes for private use. A sentence is a few numbers, and its translation the same in letters.
_DIRECTION = Direction(("qaa", "qab"))
_DIGITS, _LETTERS = "0123456789", "abcdefghij"
_MODEL = Architecture(encoder_layers=1, decoder_layers=1, width=64, feed_forward=128)
_TRAINING = Training(
    updates=400, batch_tokens=512, learning_rate=0.005, warmup_updates=80, dropout=0.05
)
_BLEU_TO_PASS = 60  # a sound set-up scores near 100, and a broken one near 0


def run_preflight(config: Config, events: Events) -> None:
    from teachback.training.device import count_gpus, describe_devices
    from teachback.training.speed import dry_run_update

    runtime = config.runtime
    events.note(describe_devices(runtime))
    if (ours := count_gpus(runtime)) != (theirs := decoding_gpus(runtime)):
        raise UserError(
            f"PyTorch finds {ours} GPUs and CTranslate2 finds {theirs}; install CUDA builds of "
            "both, or set runtime.device to cpu"
        )
    layout.LOCAL.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=layout.LOCAL) as folder, exhaustion_explained():
        _train_and_translate(config, Path(folder), events)
        for name, shape, pieces, training in _largest_models(config):
            seconds = dry_run_update(shape, pieces, training, runtime)
            events.note(f"a pass of the {name} model fits in memory, and takes {seconds:.2g} s")
    write_if_changed(layout.PREFLIGHT, _set_up(config))
    events.note("passed")


def is_preflight_due(config: Config) -> bool:
    """On a GPU, until it has passed with this set-up."""
    has_passed = layout.PREFLIGHT.exists() and layout.PREFLIGHT.read_text() == _set_up(config)
    return not has_passed and decoding_gpus(config.runtime) > 0


def _set_up(config: Config) -> str:
    settings = config.model_dump(mode="json", include={"runtime", "decoding", "engine"})
    models = [(shape.model_dump(), pieces) for _, shape, pieces, _ in _largest_models(config)]
    libraries = version("torch"), version("ctranslate2")
    return short_hash([settings, models, libraries, decoding_gpus(config.runtime)])


def _largest_models(config: Config) -> list[tuple[str, Architecture, int, Training]]:
    sizes, pairs = config.vocabulary, config.data.pairs.values()
    pair_size = max(each.vocabulary_size or sizes.pair_size for each in pairs)
    return [
        (name, step.model, pieces, config.training_of(step))
        for name, step, pieces in (
            ("baseline", config.baseline, pair_size),
            ("multilingual", config.multilingual, sizes.multilingual_size),
        )
    ]


def _train_and_translate(config: Config, folder: Path, events: Events) -> None:
    started, rng = time.monotonic(), random.Random(0)
    spelt = str.maketrans(_DIGITS, _LETTERS)
    for part, count in (("train", 3000), ("dev", 200)):
        lines = [" ".join(rng.sample(_DIGITS, rng.randint(4, 7))) for _ in range(count)]
        write_rows(folder / part, _DIRECTION.languages, ((x, x.translate(spelt)) for x in lines))
    sources, references = (list(read_column(folder / "dev", each)) for each in _DIRECTION.languages)
    vocabulary = train_vocabulary(sources + references, folder / "pieces", 400, "bpe", [])
    job = TrainBaseline(
        direction=_DIRECTION,
        bitext=folder / "train",
        dev=folder / "dev",
        vocabulary=vocabulary.path,
        architecture=_MODEL,
        training=_TRAINING,
        engine=config.engine,
        out=folder / "system",
    )
    (scratch := folder / "scratch").mkdir()
    job.run(Context(events, scratch, folder / "resume", config.runtime))

    translator = load_system(job.out, config.decoding, config.runtime)
    bleu = score(translator.translate(sources, _DIRECTION), references, _DIRECTION.target)["bleu"]
    if bleu < _BLEU_TO_PASS:
        raise UserError(
            f"a model that should score near 100 BLEU scored {bleu:.0f}, so this set-up computes "
            "wrongly. Try decoding.precision float32, then another driver or PyTorch build"
        )
    seconds = time.monotonic() - started
    events.note(f"trained, exported and decoded a tiny model in {seconds:.0f} s: {bleu:.0f} BLEU")
