"""teachback keep"""

from collections.abc import Iterator

from teachback.cli.trials import planned_graph
from teachback.files import write_if_changed
from teachback.history.archive import Archive
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import CodeHashes, fingerprint
from teachback.pipeline.workspace.kept import Kept, kept_stages


def keep(stages: list[str], undo: bool) -> None:
    names = {name for start in stages for name in planned_graph()[1].stages_named(start)}
    latest = {x.fingerprint: x for x in _stored_results() if x.stage in names or not names}
    outdated = [] if undo else [x for x in latest.values() if x.fingerprint != x.stored_as]
    kept = [each for each in kept_stages() if names and each.stage not in names] + outdated
    write_if_changed(layout.KEPT, "".join(f"{each.model_dump_json()}\n" for each in kept))
    count = len({each.stage for each in kept})
    print(f"{count} stages keep their earlier results. Commit {layout.KEPT}, which lists them.")


def _stored_results() -> Iterator[Kept]:
    """Each with the fingerprint that this teachback gives the same settings and sources."""
    code = CodeHashes()
    for run in Archive().runs:
        for name, step in run.steps.items():
            if stage := run.graph.stages.get(name):
                spec = code.job_spec(stage, sources=step.fingerprint.partition("-")[2] or None)
                yield Kept(stage=name, fingerprint=fingerprint(spec), stored_as=step.fingerprint)
