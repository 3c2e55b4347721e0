"""Marian, through pymarian. It reads our ids as words, so its segmentation is ours."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from peers.task import Task
from teachback.config.models import Architecture, Training
from teachback.corpus.folder import write_lines
from teachback.corpus.vocabulary import Tokens

PACKAGES = Path(sys.prefix, "share", "teachback", "marian")  # where `make bench` puts it
ENVIRONMENT = os.environ | {"PYTHONPATH": str(PACKAGES)}
_TRAIN = "import sys, pymarian; pymarian.Trainer(' '.join(sys.argv[1:])).train()"
_TRANSLATE = (
    "import sys, pymarian; "
    "print(pymarian.Translator(' '.join(sys.argv[1:])).translate(sys.stdin.read()))"
)


def as_words(sentences: Iterable[Tokens]) -> list[str]:
    return [" ".join(map(str, tokens)) for tokens in sentences]


def train_command(
    task: Task, shape: Architecture, training: Training, threads: int, folder: Path
) -> list[str]:
    """To be run in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, sentences in zip(("source", "target"), task.encoded(task.train), strict=True):
        write_lines(folder / name, as_words(sentences))
    write_lines(folder / "words.txt", ["</s>", "<unk>", *map(str, range(2, len(task.vocabulary)))])
    pre_norm = (
        "--transformer-preprocess n --transformer-postprocess da --transformer-postprocess-top n"
    )
    options = f"""
        --type transformer --model model.npz --train-sets source target --vocabs words.txt words.txt
        --enc-depth {shape.encoder_layers} --dec-depth {shape.decoder_layers}
        --dim-emb {shape.width} --transformer-dim-ffn {shape.feed_forward}
        --transformer-heads {shape.heads} --transformer-ffn-activation relu --tied-embeddings-all
        {pre_norm if shape.norm == "pre" else ""} --transformer-dropout {training.dropout}
        --label-smoothing {training.label_smoothing} --clip-norm {training.clip_norm}
        --learn-rate {training.learning_rate} --optimizer-params 0.9 0.98 1e-08
        --lr-warmup {training.warmup_updates} --lr-decay-inv-sqrt {training.warmup_updates}
        --max-length {training.max_sentence_tokens} --mini-batch-words {training.batch_tokens}
        --maxi-batch 1000 --seed {training.seed} --cpu-threads {threads} --sync-sgd --workspace 4000
    """
    return [sys.executable, "-c", _TRAIN, *options.split()]


def translate_command(threads: int) -> list[str]:
    """To be run in the folder that it was trained in."""
    options = f"""
        --models model.npz --vocabs words.txt words.txt --beam-size 5 --normalize 1
        --max-length-factor 2 --mini-batch 16 --maxi-batch 1000 --maxi-batch-sort src
        --cpu-threads {threads} --quiet
    """
    return [sys.executable, "-c", _TRANSLATE, *options.split()]
