"""Which system `export` and `translate` mean. It never depends on which variant ran last."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.cli.trials import choose_trials
from teachback.config.languages import Direction, choose_direction
from teachback.config.loading import load_config
from teachback.config.models import Decoding
from teachback.config.trials import BASE, Trial
from teachback.errors import UserError
from teachback.history.archive import Archive
from teachback.history.exporting import ChosenSystem
from teachback.history.run import Run
from teachback.history.trial_runs import run_with
from teachback.pipeline.recipe.recipe import build_graph


@dataclass(frozen=True)
class Choice:
    """As the flags give it."""

    system: str
    variant: str
    seed: int | None
    model: str | None
    source: str | None
    target: str | None

    def __post_init__(self) -> None:
        if self.model and (self.variant != BASE or self.seed is not None):
            raise UserError("--model names one system already; leave out --variant and --seed")

    @property
    def trial(self) -> Trial:
        return choose_trials([self.variant], every_variant=False, seed=self.seed)[0]


@dataclass(frozen=True)
class SystemFolder:
    path: Path
    direction: Direction
    decoding: Decoding
    chosen: ChosenSystem | None  # None where no run has recorded it


def choose_system(choice: Choice, archive: Archive) -> ChosenSystem:
    if choice.model:
        return _registered(choice.model, archive)
    run = _run_of(choice.trial, archive)
    made = {each.path: each for step in run.steps.values() for each in step.products}
    wanted = run.graph.system(choice.system)
    if choice.source and choice.target and Direction((choice.source, choice.target)) not in wanted:
        run.graph.find_system(choice.system, choice.source, choice.target)  # names one that does
    if not (models := {x: made[path] for x, path in wanted.items() if path in made}):
        raise UserError(
            f"run {run.id} has not got as far as {choice.system}; "
            f"go on with `{_run_command(choice.trial)}`"
        )
    return ChosenSystem(choice.system, run, models, run.config.decoding)


@contextmanager
def system_folder(
    choice: Choice, archive: Archive, leave_out: tuple[str, ...] = ()
) -> Iterator[SystemFolder]:
    """From DVC's cache, because outputs/ holds whichever variant ran last."""
    if not (choice.model or archive.runs):  # its stages may have been run without DVC
        config = load_config(trial=choice.trial)
        found = build_graph(config).find_system(choice.system, choice.source, choice.target)
        yield SystemFolder(found[1], found[0], config.decoding, None)
        return
    chosen = choose_system(choice, archive)
    direction = choose_direction(chosen.models, choice.source, choice.target)
    with TemporaryDirectory() as copy:
        archive.objects.copy(chosen.models[direction].md5, Path(copy), leave_out)
        yield SystemFolder(Path(copy), direction, chosen.decoding, chosen)


def _run_of(trial: Trial, archive: Archive) -> Run:
    current = archive.find()
    is_current = archive.lock.trial == trial
    if is_current and current.about.is_complete:
        return current
    if with_these_settings := run_with(load_config(trial=trial), archive):
        return with_these_settings
    if is_current:
        return current
    if not (earlier := [run for run in archive.stored if run.lock.trial == trial]):
        raise UserError(
            f"{trial} has not been run; start with `{_run_command(trial)}`, "
            "or choose another with --variant and --seed"
        )
    return ([run for run in earlier if run.about.is_complete] or earlier)[-1]


def _run_command(trial: Trial) -> str:
    return " ".join(["teachback", "run", *trial.flags])


def _registered(uri: str, archive: Archive) -> ChosenSystem:
    from teachback.tracking import tags
    from teachback.tracking.registry.models import pointer_of
    from teachback.tracking.registry.versions import find_version

    version = find_version(uri)
    run, stage = archive.find(version.tags[tags.RUN]), version.tags[tags.STAGE]
    model = next(x for x in run.steps[stage].products if x.md5 == version.tags[tags.MD5])
    for name, system in run.graph.systems.items():
        if directions := [direction for direction, path in system.items() if path == model.path]:
            return ChosenSystem(
                name, run, dict.fromkeys(directions, model), pointer_of(version).decoding
            )
    # One student of a sweep, which has no row of its own.
    direction = Direction.parse(run.steps[stage].record(archive.objects).values["direction"])
    return ChosenSystem(stage, run, {direction: model}, pointer_of(version).decoding)
