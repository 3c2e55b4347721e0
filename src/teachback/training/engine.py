"""From a course to a system folder: an engine trains, and its best checkpoints are averaged."""

from dataclasses import dataclass
from pathlib import Path

from teachback.training.checkpoints import average
from teachback.training.course import Checkpoint, Course, Engine, Progress, Site
from teachback.training.device import count_processes, prepare_device
from teachback.training.loop import Trainer
from teachback.training.model import Transformer
from teachback.training.starting_point import blank_model, first_model
from teachback.training.system import save_system
from teachback.training.torchrun import train_in_parallel
from teachback.training.validation import Validator


@dataclass(frozen=True)
class Outcome:
    parameters: int
    device: str
    processes: int
    seconds: float
    updates: int
    stopped_early: bool
    checkpoints: list[Checkpoint]  # the best few, whose files are in the site's `resume`
    averaged_updates: list[int]
    dev_loss: float
    target_tokens: int
    examples_drawn: dict[str, int]
    curve: list[dict[str, float]]


def own_engine(course: Course, site: Site) -> Progress:
    if (processes := count_processes(site.runtime)) > 1:
        return train_in_parallel(course, site, processes)
    return Trainer(first_model(course).to(prepare_device(site.runtime)), course, site).train()


def train_system(course: Course, site: Site, out: Path, engine: Engine = own_engine) -> Outcome:
    progress = engine(course, site)
    device = prepare_device(site.runtime)
    model = blank_model(course).to(device)
    validate = Validator(course.dev, site.runtime.micro_batch_tokens, device)
    averaged, dev_loss = _load_best_average(model, progress.best, site.resume, validate)
    save_system(model, course.vocabulary, course.manifest, out)
    return Outcome(
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        device=device.type,
        processes=count_processes(site.runtime),
        seconds=round(progress.seconds, 1),
        updates=progress.update,
        stopped_early=progress.update < course.settings.updates,
        checkpoints=sorted(progress.best, key=lambda checkpoint: checkpoint.update),
        averaged_updates=sorted(checkpoint.update for checkpoint in averaged),
        dev_loss=dev_loss,
        target_tokens=progress.target_tokens,
        examples_drawn=progress.examples_drawn,
        curve=progress.curve,
    )


def _load_best_average(
    model: Transformer, best: list[Checkpoint], folder: Path, validate: Validator
) -> tuple[list[Checkpoint], float]:
    """Averages the best 1, 2, ... checkpoints and keeps the average that does best on dev."""
    dev_losses = [best[0].dev_loss]
    for count in range(2, len(best) + 1):
        model.load_state_dict(average(best[:count], folder))
        dev_losses.append(validate(model)["dev_loss"])
    chosen = best[: dev_losses.index(min(dev_losses)) + 1]
    model.load_state_dict(average(chosen, folder))
    return chosen, min(dev_losses)
