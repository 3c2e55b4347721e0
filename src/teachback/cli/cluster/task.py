"""teachback task: what each of a Kubeflow pipeline's containers calls."""

from pathlib import Path

from teachback.cli.console import Console
from teachback.kubeflow.messages import Briefing, Outlet, read_ancestors
from teachback.pipeline.graph import CHECK, PUBLISH


def task(path: Path, uri: str, executor_output: Path, name: str, given: list[str]) -> None:
    """`given` is as kubeflow/components.py lists it."""
    outlet, console = Outlet(path.resolve(), uri, executor_output.resolve()), Console(name)
    if name == CHECK:
        from teachback.kubeflow.tasks.check_task import Trigger, check_task

        check_task(Trigger(*given), outlet, console)
        return
    threads, first, *parents = given
    briefing = Briefing.model_validate_json(Path(first).read_bytes())
    ancestors = read_ancestors(list(map(Path, parents)))
    if name == PUBLISH:
        from teachback.kubeflow.tasks.publish_task import publish_task

        publish_task(briefing, ancestors, outlet, console)
    else:
        from teachback.cli.running.stage import stage
        from teachback.kubeflow.tasks.stage_task import StageTask

        StageTask(name, briefing, int(threads), console).run(ancestors, stage, outlet)
