"""Shows a run's stages as they start and end."""

import time
from collections.abc import Iterator

from teachback.errors import UserError
from teachback.events import Events
from teachback.kubeflow.client.kfp_api import SUCCEEDED, Kubeflow, RunState
from teachback.kubeflow.remote.progress import PodProgress, State
from teachback.pipeline.graph import CHECK, PUBLISH

SECONDS_BETWEEN_LOOKS = 10.0
_MOST_FAILED_LOOKS = 30


def follow(
    kubeflow: Kubeflow, run_id: str, progress: PodProgress, stages: int, events: Events
) -> str:
    """Returns the run's last state. Leaving does not stop it."""
    shown, ended, state = set[tuple[str, State]](), set[str](), ""
    for run, told in looks(kubeflow, run_id, progress):
        for stage, now in (each for each in told if each not in shown):
            shown.add((stage, now))
            line = f"{stage}: {now}"
            if now is State.FAILED:
                line += f": {progress.detail(stage, now)}"
            elif now is not State.RUNNING and stage not in (CHECK, PUBLISH):
                ended.add(stage)
                line += f" ({len(ended)} of {stages})"
            events.note(line)
        if run.id != run_id:
            events.note(f"the run goes on as {kubeflow.link(run_id := run.id)}")
        if run.state != state:
            events.note(f"the run: {(state := run.state)}")
    return state


def looks(
    kubeflow: Kubeflow, run_id: str, progress: PodProgress
) -> Iterator[tuple[RunState, list[tuple[str, State]]]]:
    """Until the run, and any that it starts, have ended.

    It outlasts a port-forward that is down for a few minutes.
    """
    failed_looks = 0
    while True:
        try:
            run = kubeflow.look(run_id)
            while run.state == SUCCEEDED and (next_id := progress.run_after(run_id)):
                run = kubeflow.look(run_id := next_id)
            told = progress.events()  # after that, so none is missed
        except UserError:
            if (failed_looks := failed_looks + 1) == _MOST_FAILED_LOOKS:
                raise
        else:
            failed_looks = 0
            yield run, told
            if run.has_ended:
                return
        time.sleep(SECONDS_BETWEEN_LOOKS)
