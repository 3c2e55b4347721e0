"""teachback keep"""

from collections.abc import Iterator
from typing import Annotated

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.cli.trials import planned_graph
from teachback.errors import UserError
from teachback.files import write_if_changed
from teachback.history.archive import Archive
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import CodeHashes, fingerprint
from teachback.pipeline.workspace.kept import Kept, kept_stages


def keep(*stages: Annotated[str, Parameter("STAGE")], undo: bool = False) -> None:
    """Keep stored results in use after an upgrade, so that they do not rerun.

    Args:
        stages: a stage, or its first words (default: all)
        undo: let them rerun after all
    """
    _, graph = planned_graph()
    names = [name for start in stages for name in graph.stages_named(start)]
    if not undo:  # a model is kept only if the text that it learnt from is
        names = graph.needed_for(names)
    kept = [each for each in kept_stages() if each.stage not in names] if names else []
    if not undo:
        best = {x.fingerprint: x for x in _stored_results() if x.stage in names or not names}
        kept += [each for each in best.values() if each.fingerprint != each.stored_as]
    if kept:
        write_if_changed(layout.KEPT, "".join(f"{each.model_dump_json()}\n" for each in kept))
        count = len({each.stage for each in kept})
        print(f"Stages that keep their earlier results: {count}. Commit {layout.KEPT}.")
    else:
        layout.KEPT.unlink(missing_ok=True)
        print("No stage keeps an earlier result. `teachback plan` says what would run.")


def _stored_results() -> Iterator[Kept]:
    """Each with the fingerprint that this teachback gives the same settings and sources.

    The best come last. A finished run is better than one that was stopped, as it is when a user
    sees an upgrade begin to retrain.
    """
    code, archive = CodeHashes(), Archive()
    for run in sorted(archive.runs, key=lambda x: (x.about.is_complete, x is archive.current)):
        try:
            stages = run.graph.stages
        except UserError as error:
            Console().warn(f"run {run.id} cannot be kept: {error}")
            continue
        for name, step in run.steps.items():
            if not (stage := stages.get(name)):
                continue
            has_its_inputs = {each.path for each in step.inputs} <= set(stage.job.inputs)
            if has_its_inputs or run.lock.entry_reading(name, stage.job.inputs):
                spec = code.job_spec(stage, run.lock.sources(name))
                yield Kept(stage=name, fingerprint=fingerprint(spec), stored_as=step.fingerprint)
