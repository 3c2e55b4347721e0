"""What KFP's UI shows of a task's artifact. The numbers on a Metrics artifact are its metrics."""

from collections.abc import Sequence
from typing import Any

from teachback.events import Events
from teachback.history.run import Step
from teachback.kubeflow.messages import MOST_SCORES, Briefing
from teachback.kubeflow.remote.store import Remote
from teachback.kubeflow.tasks.tracking import register_in_mlflow
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.graph import FINAL, Stage
from teachback.stages.job import Role
from teachback.stages.record import gather_scores


def describe(
    stages: Sequence[Stage], lock: Lock, briefing: Briefing, remote: Remote, events: Events
) -> dict[str, Any]:
    """It also registers a trained model, for that model's URI."""
    steps, role = [Step.from_lock(lock, stage.name) for stage in stages], stages[0].job.kind.role
    if role is Role.SCORING:
        scores = gather_scores(step.record(remote.objects) for step in steps)
        bleu = {
            f"{each.set_name}/{each.system}/bleu/{each.direction}": each.scores["bleu"]
            for each in scores
            if "bleu" in each.scores
        }
        first = sorted(bleu, key=lambda key: (f"/{FINAL}/" not in key, key.startswith("dev/")))
        return {key: bleu[key] for key in first[:MOST_SCORES]}
    if len(steps) > 1:
        return {}  # whatever is here is copied into the Workflow, for each task that reads it
    (step,) = steps
    main = step.output_under(layout.MODELS) or (step.products or step.outputs)[0]
    metadata = {"dvc_path": main.path.as_posix(), "dvc_md5": main.md5}
    if role is Role.TRAINING and (
        uri := register_in_mlflow(step.stage, lock, briefing, remote, events)
    ):
        metadata["mlflow_model_uri"] = uri
    return metadata
