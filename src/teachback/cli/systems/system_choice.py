"""Which system `export` and `translate` mean. It never depends on which variant ran last."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.cli.console import Console
from teachback.cli.flags import SystemFlags
from teachback.cli.trials import choose_trials
from teachback.config.languages import Direction, choose_direction, matching_directions
from teachback.config.models import Decoding
from teachback.config.params import load_config
from teachback.config.trials import MAIN, Trial
from teachback.errors import UserError
from teachback.history.archive import Archive
from teachback.history.champions import CANDIDATE, run_in_use
from teachback.history.export import ChosenSystem
from teachback.history.run import Artifact, Run
from teachback.history.trial_runs import run_with
from teachback.pipeline.graph import FINAL, Graph
from teachback.pipeline.recipe.recipe import build_graph


@dataclass(frozen=True)
class ChosenFolder:
    path: Path
    direction: Direction
    decoding: Decoding
    chosen: ChosenSystem | None  # None where no run has recorded it


def choose_systems(choice: SystemFlags, archive: Archive) -> list[ChosenSystem]:
    """In the directions that match. There are several if their champions are of different runs."""
    if choice.model:
        whole = _registered(choice.model, archive)
        directions = matching_directions(whole.models, choice.source, choice.target)
        return [replace(whole, models={each: whole.models[each] for each in directions})]
    latest = _run_of(_trial(choice), archive)
    name = choice.system if choice.system in latest.systems else _row(choice)
    wanted = (rows := Graph(systems=latest.systems)).system(name)
    if choice.source and choice.target and Direction((choice.source, choice.target)) not in wanted:
        rows.find_system(name, choice.source, choice.target)  # names one that does
    is_shipping = choice.system == FINAL and _trial(choice) == MAIN
    models: dict[Run, dict[Direction, Artifact]] = defaultdict(dict)
    for direction in matching_directions(wanted, choice.source, choice.target):
        run = run_in_use(latest, direction, archive, load_config()) if is_shipping else latest
        if run is not latest:
            Console().note(
                f"{direction}: this is the champion. `--system {CANDIDATE}` takes the final of "
                f"run {latest.id} in its place."
            )
        made = {each.path: each for step in run.steps.values() for each in step.products}
        if model := made.get(wanted[direction]):
            models[run][direction] = model
    if not models:
        raise UserError(
            f"run {latest.id} has not got as far as {name}; "
            f"go on with `{_run_command(_trial(choice))}`"
        )
    newest_first = sorted(models, key=lambda run: run.about.date, reverse=True)
    return [ChosenSystem(name, run, models[run], run.decoding) for run in newest_first]


@contextmanager
def system_folder(
    choice: SystemFlags, archive: Archive, leave_out: tuple[str, ...] = ()
) -> Iterator[ChosenFolder]:
    """A copy from DVC's cache, because outputs/ holds whichever variant ran last."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "system")
        if not (choice.model or archive.runs):  # its stages may have been run without DVC
            config = load_config(trial=_trial(choice))
            graph = build_graph(config)
            direction, found = graph.find_system(_row(choice), choice.source, choice.target)
            shutil.copytree(found, copy, ignore=shutil.ignore_patterns(*leave_out))
            yield ChosenFolder(copy, direction, config.decoding, None)
            return
        parts = {x: part for part in choose_systems(choice, archive) for x in part.models}
        chosen = parts[direction := choose_direction(parts, choice.source, choice.target)]
        archive.objects.copy(chosen.models[direction].md5, copy, leave_out)
        yield ChosenFolder(copy, direction, chosen.decoding, chosen)


def _trial(choice: SystemFlags) -> Trial:
    return choose_trials([choice.variant], every_variant=False, seed=choice.seed)[0]


def _row(choice: SystemFlags) -> str:
    """In the score tables."""
    return FINAL if choice.system == CANDIDATE else choice.system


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
    from teachback.tracking.registry.models import find_version, pointer_of

    version = find_version(uri)
    run, stage = archive.find(version.tags[tags.RUN]), version.tags[tags.STAGE]
    model = next(x for x in run.steps[stage].products if x.md5 == version.tags[tags.MD5])
    for name, system in run.systems.items():
        if directions := [direction for direction, path in system.items() if path == model.path]:
            return ChosenSystem(
                name, run, dict.fromkeys(directions, model), pointer_of(version).decoding
            )
    # One student of a sweep, which has no row of its own.
    direction = Direction.parse(run.steps[stage].record(archive.objects).values["direction"])
    return ChosenSystem(stage, run, {direction: model}, pointer_of(version).decoding)
