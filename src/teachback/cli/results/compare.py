"""teachback compare"""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from teachback.cli.console import Console
from teachback.config.languages import Direction
from teachback.config.loading import load_config, load_trials
from teachback.config.trials import Trial
from teachback.corpus.scored_sets import ScoredSet
from teachback.errors import UserError
from teachback.evaluation.comparison import FORMATS, Comparison
from teachback.evaluation.seeds import summarise
from teachback.evaluation.significance import Bootstrap, Resampled
from teachback.events import Events
from teachback.history.archive import Archive
from teachback.history.changes import changed_sources
from teachback.history.run import Run
from teachback.history.trial_runs import read_translations, run_with


def compare(names: list[str], system: str, sets: list[str], metric: str, form: str) -> None:
    archive, console = Archive(), Console()
    if not (runs := dict(_runs_by_name(names, archive, console))):
        raise UserError("no whole run has today's settings; start with `teachback run`")
    _warn_of_other_differences([run for each in runs.values() for run in each], console)
    comparisons = {each.set_name: each for each in _compare(runs, system, sets, metric, archive)}
    if unknown := [name for name in sets if name not in comparisons]:
        raise UserError(f"--set: these runs have no {unknown[0]!r}; leave it out to see their sets")
    print(FORMATS[form](list(comparisons.values())), end="")


def _runs_by_name(
    names: list[str], archive: Archive, events: Events
) -> Iterator[tuple[str, list[Run]]]:
    """A variant's seeds, or else the one run with that id or label."""
    variants = load_trials()
    for name in names or variants:
        if name not in variants:
            yield name, [_named_run(name, list(variants), archive)]
            continue
        found = {trial: run_with(load_config(trial=trial), archive) for trial in variants[name]}
        runs = [run for run in found.values() if run]
        if missing := [str(trial) for trial, run in found.items() if not run]:
            command = shlex.join(["teachback", "run", *Trial(variant=name).flags])
            message = f"{'; '.join(missing)} has not run with today's settings: `{command}`"
            if names and not runs:
                raise UserError(message)
            events.warn(message)
        if runs:
            yield name, runs


def _named_run(name: str, variants: list[str], archive: Archive) -> Run:
    try:
        return archive.find(name)
    except UserError as error:
        raise UserError(f"{error}. The variants are {', '.join(variants)}") from None


def _warn_of_other_differences(runs: list[Run], events: Events) -> None:
    first, *others = runs
    for run in others:
        differences = [f"text ({name})" for name in changed_sources(first, run)]
        if run.about.teachback != first.about.teachback:
            differences.append("versions of teachback")
        if differences:
            events.warn(
                f"runs {first.id} ({first.about.label}) and {run.id} ({run.about.label}) "
                f"had different {', '.join(differences)}"
            )


def _compare(
    runs: dict[str, list[Run]], system: str, sets: list[str], metric: str, archive: Archive
) -> Iterator[Comparison]:
    tests: dict[tuple[str, Direction], tuple[ScoredSet, Bootstrap]] = {}
    results: dict[str, dict[str, dict[str, list[Resampled]]]] = defaultdict(dict)
    for name, run in ((name, run) for name, seeds in runs.items() for run in seeds):
        for each in read_translations(run, system, archive.objects):
            if sets and each.set_name not in sets:
                continue
            if (key := (each.set_name, each.direction)) not in tests:
                references, language = each.text.references, each.direction.target
                tests[key] = each.text, Bootstrap(metric, references, language)
            text, bootstrap = tests[key]
            if each.text != text:
                raise UserError(
                    f"{name} was scored on other {each.direction} {each.set_name} lines than the "
                    "runs before it, so the scores do not compare; choose a shared set with --set"
                )
            row = results[each.set_name].setdefault(name, defaultdict(list))
            row[str(each.direction)].append(bootstrap.resample(each.hypotheses[system]))
    for set_name, found in results.items():
        yield Comparison(set_name, system, metric, list(summarise(found)))
