"""Each peer trains a small baseline on the same number of target tokens, on one core."""

import shutil
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from pydantic import BaseModel

from peers import marian
from peers.task import HAS_BFLOAT16, IN_BFLOAT16, TWO_CORES, Task, new_context
from teachback.config.models import Architecture, Training

MODEL = Architecture(encoder_layers=2, decoder_layers=2, width=128, feed_forward=512, heads=4)
TRAINING = Training(
    updates=2400, warmup_updates=500, dropout=0.05, validate_every=200, patience=None
)
TARGET_TOKENS = 900  # in an update; what fairseq's 1,024, with padding, hold on average

# Chosen on dev, among three settings, to reach fairseq's score on under half of its tokens.
SHORT = "teachback with Muon"
_SHORT_TRAINING = Training(
    updates=950,
    optimizer="muon",
    learning_rate=0.008,
    warmup_updates=50,
    weight_decay=0.05,
    dropout=0,
    validate_every=475,
)


class Effort(BaseModel):
    target_tokens: int
    seconds: float  # from the text to the saved model


def train_all(task: Task, peers: list[str]) -> dict[str, Effort]:
    """Two at a time. Models that an earlier run finished are kept."""
    names = [*sorted(peers, key="teachback".__eq__), SHORT]  # the slowest first
    if HAS_BFLOAT16:
        names += [f"teachback{IN_BFLOAT16}", f"{SHORT}{IN_BFLOAT16}"]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        return dict(zip(names, pool.map(partial(_trained_once, task), names), strict=True))


def trained(task: Task, peer: str) -> Path:
    return task.folder / "trained" / peer.replace(" ", "-")


def _trained_once(task: Task, peer: str) -> Effort:
    folder = trained(task, peer)
    if not (record := folder / "effort.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        started = time.perf_counter()
        tokens = _train_marian(task, folder) if peer == "Marian" else _train(task, peer, folder)
        effort = Effort(target_tokens=tokens, seconds=time.perf_counter() - started)
        record.write_text(effort.model_dump_json())
    return Effort.model_validate_json(record.read_text())


def _train(task: Task, peer: str, folder: Path) -> int:
    ours = TRAINING.model_copy(update={"batch_tokens": task.batch_tokens(TARGET_TOKENS)})
    by_name = {"fairseq": TRAINING, "teachback": ours, SHORT: _SHORT_TRAINING}
    training = by_name[peer.removesuffix(IN_BFLOAT16)]
    job = task.job(MODEL, training, folder / "system", peer.split()[0])
    one_core = {"threads": 1, "mixed_precision": peer.endswith(IN_BFLOAT16)}
    return job.run(new_context(folder, TWO_CORES.model_copy(update=one_core))).target_tokens


def _train_marian(task: Task, folder: Path) -> int:
    """It has no linear decay. Smoothing is its counterpart of averaging checkpoints.

    It gets its usual post-norm. With pre-norm, it normalises self-attention's keys and values in
    training, but not in decoding after the first word, so its translations loop.
    """
    training = TRAINING.model_copy(update={"batch_tokens": TARGET_TOKENS})
    command = marian.train_command(
        task, MODEL.model_copy(update={"norm": "post"}), training, 1, folder
    )
    command += [
        "--after",
        f"{TRAINING.updates * TARGET_TOKENS}t",
        "--exponential-smoothing",
        "0.005",
    ]
    command += ["--cost-type", "ce-mean-words", "--disp-freq", "200u", "--log", "log", "--quiet"]
    subprocess.run(command, cwd=folder, env=marian.ENVIRONMENT, check=True)
    progress = (folder / "model.npz.progress.yml").read_text()
    return int(progress.partition("labels-total:")[2].split()[0])
