"""Trains a course with stock fairseq-train. It takes MT alone, from one group of corpora."""

import math
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from teachback.config.models import Training
from teachback.errors import UserError
from teachback.fairseq import installation
from teachback.fairseq.architecture import Options, to_options
from teachback.fairseq.checkpoint import read_checkpoint, write_checkpoint
from teachback.fairseq.dataset import write_dictionaries, write_split
from teachback.fairseq.log import TrainingLog, has_progress
from teachback.training import child
from teachback.training.checkpoints import ranked, save_tensors
from teachback.training.course import Checkpoint, Course, Progress, Site
from teachback.training.device import count_gpus, count_processes
from teachback.training.examples import Example
from teachback.training.loop import DIVERGED
from teachback.training.mixture import Group, Part
from teachback.training.optimiser import BETAS, EPSILON
from teachback.training.starting_point import blank_model, first_model

_NEVER = 1 << 30
_LAST = "checkpoint_last.pt"


def fairseq_engine(course: Course, site: Site) -> Progress:
    (direction,), (task,) = course.manifest.directions, course.mixture.tasks
    (parts,), data, saves = task.groups, site.scratch / "data", site.resume / "fairseq"
    data.mkdir()
    write_dictionaries(course.vocabulary, data, direction.languages)
    longest = max(
        write_split(_epoch(each, course.settings.seed), data, split, direction.languages)
        for split, each in (("train", parts), ("valid", list(map(Part, course.dev))))
    )
    options = {
        **to_options(course.manifest.architecture, course.manifest.positions),
        **training_options(course.settings),
        **_batching(course, site, longest),
        "source_lang": direction.source,
        "target_lang": direction.target,
        "save_dir": saves,
    }
    if course.start_from:
        options["finetune_from_model"] = start = site.scratch / "start.pt"
        write_checkpoint(first_model(course).state_dict(), course.manifest, direction, start)

    if done := _recover(saves, site.resume):
        site.events.note(f"resuming after update {done:,}")
    log = TrainingLog(site.resume, done, site.events)
    if done < course.settings.updates:
        _run([str(data), *flags(options)], course.settings.updates - done, log, site)
    log.progress.best = _best_checkpoints(course, log.progress, saves, site.resume)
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


def _batching(course: Course, site: Site, longest: int) -> Options:
    """fairseq's budget is for one pass on one GPU, and counts padding."""
    gpus = count_processes(site.runtime) if count_gpus(site.runtime) else 0
    per_device = course.settings.batch_tokens / max(1, gpus)
    passes = math.ceil(per_device / site.runtime.micro_batch_tokens)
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


def _run(arguments: list[str], updates: int, log: TrainingLog, site: Site) -> None:
    errors = site.scratch / "fairseq.log"
    environment = {installation.SUPERVISED: "1", "OMP_NUM_THREADS": str(site.runtime.cores)}
    with site.events.progress(updates, "updates") as advance:
        status, was_stopped = child.run_child(
            installation.command("train", arguments),
            environment,
            errors,
            lambda line: advance(log.read(line)),
        )
    if was_stopped:
        raise UserError("stopped; the next run continues from fairseq's last validation")
    if status and "FloatingPointError" in errors.read_text(errors="replace"):
        raise UserError(f"training diverged; {DIVERGED}. Any checkpoints are in {site.resume}")
    if status:
        raise child.failure("fairseq-train", status, errors)


def _best_checkpoints(
    course: Course, progress: Progress, saves: Path, out: Path
) -> list[Checkpoint]:
    """In our layout, so that they are averaged as any others are."""
    dev_losses = {point["update"]: point["dev_loss"] for point in progress.curve}
    unused = blank_model(course).state_dict()  # for the MLM head
    found = set()
    for theirs in map(read_checkpoint, saves.glob("checkpoint*best*.pt")):
        found.add(ours := Checkpoint(update=theirs.update, dev_loss=dev_losses[theirs.update]))
        save_tensors(unused | theirs.weights, ours.file(out))
    return ranked(list(found), course.settings.average_checkpoints)
