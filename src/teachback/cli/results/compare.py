"""teachback compare"""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.cli.flags import TableRow
from teachback.config.languages import Direction
from teachback.config.params import load_config, load_trials
from teachback.config.trials import Trial
from teachback.errors import UserError
from teachback.evaluation.comparison import FORMATS, Comparison
from teachback.evaluation.seeds import summarise
from teachback.evaluation.significance import Bootstrap, Resampled
from teachback.evaluation.translations import Translated, on_shared_lines
from teachback.events import Events
from teachback.history.archive import Archive
from teachback.history.changes import changed_sources
from teachback.history.run import Run
from teachback.history.trial_runs import read_translations, run_with
from teachback.pipeline.graph import FINAL

_LEAST_SHARED = 0.5  # of the smallest set. With less, these are other sets, not corrected ones.


def compare(
    *names: Annotated[str, Parameter("NAME")],
    system: TableRow = FINAL,
    sets: Annotated[Sequence[str], Parameter("--set")] = (),
    metric: Literal["bleu", "chrf", "chrfpp"] = "bleu",
    format: Literal["text", "csv", "latex"] = "text",
) -> None:
    """Set variants side by side: mean, deviation and significance.

    Args:
        names: variants or runs; the rest are tested against the first (default: base, and each)
        sets: (default: dev and every test set)
    """
    archive, console = Archive(), Console()
    if not (runs := dict(_runs_by_name(names, archive, console))):
        raise UserError("no whole run has today's settings; start with `teachback run`")
    _warn_of_other_differences([run for each in runs.values() for run in each], console)
    print(FORMATS[format](list(_compare(runs, system, sets, metric, archive))), end="")


def _runs_by_name(
    names: Sequence[str], archive: Archive, events: Events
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
    runs: dict[str, list[Run]], system: str, sets: Sequence[str], metric: str, archive: Archive
) -> Iterator[Comparison]:
    found: dict[str, dict[Direction, list[tuple[str, Translated]]]] = defaultdict(dict)
    for name, run in ((name, run) for name, seeds in runs.items() for run in seeds):
        for each in read_translations(run, system, archive.objects):
            found[each.set_name].setdefault(each.direction, []).append((name, each))
    if unknown := [name for name in sets if name not in found]:
        raise UserError(f"--set: these runs have no {unknown[0]!r}; leave it out to see their sets")

    for set_name in (name for name in found if name in sets or not sets):
        results: dict[str, dict[str, list[Resampled]]] = {name: {} for name in runs}
        title = set_name
        for direction, named in found[set_name].items():
            whole = [each for _, each in named]
            shared = on_shared_lines(whole)
            if _is_cut_short(shared[0], whole):
                title = f"{set_name} (shared lines)"
            bootstrap = Bootstrap(metric, shared[0].text.references, direction.target)
            for (name, _), each in zip(named, shared, strict=True):
                resampled = bootstrap.resample(each.hypotheses[system])
                results[name].setdefault(str(direction), []).append(resampled)
        summaries = summarise({name: row for name, row in results.items() if row})
        yield Comparison(title, system, metric, list(summaries))


def _is_cut_short(shared: Translated, whole: list[Translated]) -> bool:
    sizes = [len(each.text.sources) for each in whole]
    if (count := len(shared.text.sources)) == max(sizes):
        return False
    fact = (
        f"these runs were scored on different {shared.direction} {shared.set_name} text, "
        f"and share {count:,} of {max(sizes):,} lines"
    )
    if count < _LEAST_SHARED * min(sizes):
        raise UserError(
            f"{fact}, so the scores do not compare; run the older ones again, "
            "or choose a shared set with --set"
        )
    Console().warn(f"{fact}; each is scored again on those")
    return True
