"""The stored run of each variant and seed, and what it translated."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.config.schema import Config
from teachback.corpus.folder import column_file, read_lines
from teachback.corpus.scored_sets import read_dev_and_tests
from teachback.errors import UserError
from teachback.evaluation.translations import Translated
from teachback.history.archive import Archive
from teachback.history.changes import changed_sources
from teachback.history.run import Run
from teachback.pipeline.dvc.objects import Objects
from teachback.pipeline.graph import Graph
from teachback.pipeline.recipe.recipe import build_graph
from teachback.stages.evaluate.report import Report


def run_with(config: Config, archive: Archive) -> Run | None:
    """The latest whole run that had these jobs; if there is one, on the current run's text."""
    wanted, current = _jobs(build_graph(config)), archive.current
    runs = [x for x in archive.runs if x.about.is_complete and _jobs_today(x) == wanted]
    on_same_text = [x for x in runs if current and not changed_sources(current, x)]
    return current if current in runs else next(reversed(on_same_text or runs), None)


def _jobs_today(run: Run) -> object:
    try:
        return _jobs(run.graph)
    except UserError:  # its settings are refused today, so they are not the ones that are wanted
        return None


def _jobs(graph: Graph) -> object:
    """Less the report, which names its variant."""
    return [x for x in graph.stages.values() if not isinstance(x.job, Report)], graph.sources


def read_translations(run: Run, system: str, objects: Objects) -> Iterator[Translated]:
    """In the run's primary directions."""
    if system not in (systems := run.evaluations(objects)):
        raise UserError(
            f"run {run.id} ({run.about.label}) has not scored {system!r}; "
            f"--system takes {', '.join(systems) or 'only a run that has scores'}"
        )
    step, job = systems[system]
    needed = {job.out, *job.dev.values(), *job.tests.values()}
    with TemporaryDirectory() as folder:
        for each in (*step.inputs, *step.outputs):
            if each.path in needed:
                objects.copy(each.md5, Path(folder, each.path))
        for direction in (x for x in run.primary_directions if x in job.systems):
            dev, tests = Path(folder, job.dev[direction]), Path(folder, job.tests[direction])
            for name, text in read_dev_and_tests(dev, tests, direction).items():
                if (file := column_file(Path(folder, job.out, name), str(direction))).is_file():
                    yield Translated(name, direction, text, {system: list(read_lines(file))})
