"""Trains a model with stock fairseq-train. It takes MT alone, from one group of corpora."""

import math
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from teachback.config.models import Training
from teachback.errors import Stopped, UserError
from teachback.fairseq import installation
from teachback.fairseq.architecture import Options, to_options
from teachback.fairseq.checkpoint import read_checkpoint, write_checkpoint
from teachback.fairseq.dataset import write_dictionaries, write_split
from teachback.fairseq.log import TrainingLog, has_progress
from teachback.training.checkpoints import ranked, save_tensors
from teachback.training.data.examples import Example
from teachback.training.data.mixture import Group, Part
from teachback.training.device import count_gpus, count_processes
from teachback.training.distributed import child
from teachback.training.loop import DIVERGED
from teachback.training.optim.adam import BETAS, EPSILON
from teachback.training.spec import Checkpoint, Progress, TrainingContext, TrainingSpec
from teachback.training.starting_point import blank_model, first_model

_PASS_TOKENS = 4096  # fairseq cannot find a size that fits
_NEVER = 1 << 30
_LAST = "checkpoint_last.pt"


def fairseq_engine(spec: TrainingSpec, context: TrainingContext) -> Progress:
    (direction,), (task,) = spec.manifest.directions, spec.mixture.tasks
    (parts,), data, saves = task.groups, context.scratch / "data", context.resume / "fairseq"
    data.mkdir()
    write_dictionaries(spec.vocabulary, data, direction.languages)
    longest = max(
        write_split(_epoch(each, spec.settings.seed), data, split, direction.languages)
        for split, each in (("train", parts), ("valid", list(map(Part, spec.dev))))
    )
    options = {
        **to_options(spec.manifest.architecture, spec.manifest.positions),
        **training_options(spec.settings),
        **_batching(spec, context, longest),
        "source_lang": direction.source,
        "target_lang": direction.target,
        "save_dir": saves,
    }
    if spec.start_from:
        options["finetune_from_model"] = start = context.scratch / "start.pt"
        write_checkpoint(first_model(spec).state_dict(), spec.manifest, direction, start)

    if done := _recover(saves, context.resume):
        context.events.note(f"resuming after update {done:,}")
    log = TrainingLog(context.resume, done, context.events)
    if done < spec.settings.updates:
        _run([str(data), *flags(options)], spec.settings.updates - done, log, context)
    log.progress.best = best = _best_checkpoints(spec, log.progress, saves, context.resume)
    log.progress.last = next((x for x in best if x.update == spec.settings.updates), None)
    return log.progress


def flags(options: Options) -> Iterator[str]:
    for name, value in options.items():
        if value is not False:
            yield "--" + name.replace("_", "-") + ("" if value is True else f"={value}")


def _epoch(parts: Group, seed: int) -> Iterator[Example]:
    """fairseq has no weights for corpora, so an upsampled one is written out several times."""
    rng = np.random.default_rng(seed)
    least = min(part.upsampling for part in parts if len(part.stream))
    for part in parts:
        copies, share = divmod(part.upsampling / least, 1)
        for index in range(len(part.stream)):
            example = part.stream.example(index, rng, progress=0)
            yield from [example] * (int(copies) + (rng.random() < share))


def training_options(settings: Training) -> Options:
    schedule: Options = {"lr_scheduler": "polynomial_decay", "total_num_update": settings.updates}
    if settings.decay == "inverse_sqrt":
        schedule = {"lr_scheduler": "inverse_sqrt", "warmup_init_lr": 0}
    return {
        **schedule,
        "seed": settings.seed,
        "dropout": settings.dropout,
        "criterion": "label_smoothed_cross_entropy",
        "label_smoothing": settings.label_smoothing,
        "optimizer": "adam",
        "adam_betas": BETAS,
        "adam_eps": EPSILON,
        "weight_decay": settings.weight_decay,
        "clip_norm": settings.clip_norm or 0,
        "lr": settings.learning_rate,
        "warmup_updates": max(1, settings.warmup_updates),  # inverse_sqrt divides by it
        "max_update": settings.updates,
        "patience": settings.patience or -1,
        "validate_interval": _NEVER,  # in epochs
        "save_interval": _NEVER,
        "validate_interval_updates": settings.validate_every,
        "save_interval_updates": settings.validate_every,
        "best_checkpoint_metric": "nll_loss",
        "keep_best_checkpoints": settings.average_checkpoints,
        "keep_interval_updates": 1,
        "no_epoch_checkpoints": True,
        "log_format": "json",
        "log_interval": math.gcd(settings.validate_every, settings.updates, 10),
    }


def _batching(spec: TrainingSpec, context: TrainingContext, longest: int) -> Options:
    """fairseq's budget is for one pass on one GPU, and counts padding."""
    gpus = count_processes(context.runtime) if count_gpus(context.runtime) else 0
    per_device = spec.settings.batch_tokens / max(1, gpus)
    passes = math.ceil(per_device / (context.runtime.micro_batch_tokens or _PASS_TOKENS))
    return {
        "max_tokens": max(longest, round(per_device / passes)),
        "update_freq": passes,
        "required_batch_size_multiple": 1,
        "num_workers": int(gpus > 0),
        "distributed_world_size": max(1, gpus),
        "cpu": not gpus,
        "fp16": gpus > 0,  # its usual mixed precision
    }


def _recover(saves: Path, logs: Path) -> int:
    """The update that fairseq will resume after. It saves one file safely, but not the copies."""
    updates = {
        path: read_checkpoint(path).update if zipfile.is_zipfile(path) else 0
        for path in saves.glob("*.pt")
    }
    for path, update in list(updates.items()):
        if not has_progress(logs, update):
            path.unlink()
            del updates[path]
    newest = max(updates, key=updates.__getitem__, default=None)
    if newest and updates.get(saves / _LAST) != updates[newest]:
        shutil.copyfile(newest, saves / _LAST)
    return max(updates.values(), default=0)


def _run(arguments: list[str], updates: int, log: TrainingLog, context: TrainingContext) -> None:
    errors = context.scratch / "fairseq.log"
    environment = {installation.SUPERVISED: "1", "OMP_NUM_THREADS": str(context.runtime.cores)}
    with context.events.progress(updates, "updates") as advance:
        status, was_stopped = child.run_child(
            installation.command("train", arguments),
            environment,
            errors,
            lambda line: advance(log.read(line)),
        )
    if was_stopped:
        raise Stopped("stopped; the next run continues from fairseq's last validation")
    if status and "FloatingPointError" in errors.read_text(errors="replace"):
        raise UserError(f"training diverged; {DIVERGED}. Any checkpoints are in {context.resume}")
    if status:
        raise child.failure("fairseq-train", status, errors)


def _best_checkpoints(
    spec: TrainingSpec, progress: Progress, saves: Path, out: Path
) -> list[Checkpoint]:
    """In our layout, so that they are averaged as any others are."""
    dev_losses = {point["update"]: point["dev_loss"] for point in progress.curve}
    unused = blank_model(spec).state_dict()  # for the MLM head
    found = set()
    for theirs in map(read_checkpoint, saves.glob("checkpoint*best*.pt")):
        found.add(ours := Checkpoint(update=theirs.update, dev_loss=dev_losses[theirs.update]))
        save_tensors(unused | theirs.weights, ours.file(out))
    return ranked(list(found), spec.settings.average_checkpoints)
