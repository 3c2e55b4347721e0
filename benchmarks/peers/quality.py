"""Each peer trains a small baseline on the same number of target tokens."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from peers import marian
from peers.task import TWO_CORES, Task, new_context
from teachback.config.models import Architecture, Training

MODEL = Architecture(encoder_layers=2, decoder_layers=2, width=128, feed_forward=512, heads=4)
# inverse_sqrt is the schedule that all three have.
TRAINING = Training(
    updates=2400,
    warmup_updates=500,
    dropout=0.05,
    decay="inverse_sqrt",
    validate_every=200,
    patience=None,
)


def train_all(task: Task, peers: list[str]) -> dict[str, int]:
    """The target tokens that each saw. Models that an earlier run finished are kept."""
    tokens = _train(task, "fairseq", TRAINING)  # first, because its batches fill unevenly
    per_update = tokens / TRAINING.updates
    ours = TRAINING.model_copy(update={"batch_tokens": task.batch_tokens(per_update)})
    with ThreadPoolExecutor() as pool:
        others = {"teachback": pool.submit(_train, task, "teachback", ours)}
        if "Marian" in peers:
            others["Marian"] = pool.submit(_train_marian, task, round(per_update), tokens)
    return {"fairseq": tokens} | {peer: seen.result() for peer, seen in others.items()}


def trained(task: Task, peer: str) -> Path:
    return task.folder / "trained" / peer


def _train(task: Task, engine: str, training: Training) -> int:
    folder = trained(task, engine)
    if not (record := folder / "facts.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        job = task.job(MODEL, training, folder / "system", engine)
        context = new_context(folder, TWO_CORES.model_copy(update={"threads": 1}))
        record.write_text(job.run(context).model_dump_json())
    facts: dict[str, Any] = json.loads(record.read_text())
    return int(facts["target_tokens"])


def _train_marian(task: Task, per_update: int, tokens: int) -> int:
    folder, training = (
        trained(task, "Marian"),
        TRAINING.model_copy(update={"batch_tokens": per_update}),
    )
    command = marian.train_command(task, MODEL, training, 1, folder)
    # Smoothing is its counterpart of averaging checkpoints.
    command += f"--after {tokens}t --cost-type ce-mean-words --exponential-smoothing 0.005".split()
    if not (folder / "model.npz").exists():
        subprocess.run([*command, "--quiet"], cwd=folder, env=marian.ENVIRONMENT, check=True)
    progress = (folder / "model.npz.progress.yml").read_text()
    return int(progress.partition("labels-total:")[2].split()[0])
