"""An MLflow run for each execution of a stage, under the pipeline run that it was part of."""

from mlflow.entities import Metric
from mlflow.entities import Run as MlflowRun
from mlflow.utils.validation import MAX_TAG_VAL_LENGTH

from teachback.config.secrets import without_secrets
from teachback.history.run import Artifact, Run, Step, flatten, job_settings
from teachback.pipeline import layout
from teachback.stages.decode.select import Selected
from teachback.stages.evaluate.learning_curve import LearningCurve
from teachback.stages.record import Record
from teachback.stages.train.training_job import Trained
from teachback.tracking import tags
from teachback.tracking.project import Project
from teachback.tracking.runs.entries import (
    as_dataset,
    as_metrics,
    link,
    log_values,
    milliseconds,
    set_tags,
)
from teachback.tracking.user_edits import unless_edited


class StageRuns:
    def __init__(self, project: Project) -> None:
        self._project, self._client = project, project.client
        runs = project.runs("runs", {tags.KIND: tags.STAGE_RUN})
        self._by_key = {run.data.tags[tags.KEY]: run for run in runs if tags.KEY in run.data.tags}
        self._live = {
            run.data.tags[tags.RECORD]: run
            for run in runs
            if tags.RECORD in run.data.tags and tags.KEY not in run.data.tags
        }
        self._published = {
            key
            for key, run in self._by_key.items()
            if tags.PUBLISHED in run.data.tags or run.info.lifecycle_stage != "active"
        }

    def is_published(self, step: Step) -> bool:
        return step.key in self._published

    def exists(self, run_id: str) -> bool:
        return any(run.info.run_id == run_id for run in self._by_key.values())

    def find(self, step: Step) -> MlflowRun:
        return self._by_key[step.key]

    def log(self, step: Step, record: Record, run: Run, parent: str) -> MlflowRun:
        """It completes what training logged live, or an attempt that was cut short."""
        client, result = self._client, record.result
        model = result if isinstance(result, Trained) else None
        start, end = _times(step, run, model)
        own_tags = {
            tags.KIND: tags.STAGE_RUN,
            tags.KEY: step.key,
            tags.STAGE: step.stage,
            tags.FINGERPRINT: step.fingerprint,
            tags.RECORD: step.record_md5,
            tags.RUN: run.id,
            tags.PARENT: parent,
            tags.CODE: record.code or "",
            tags.VERSION: run.about.teachback,
        }
        begun = self._by_key.get(step.key) or self._live.pop(step.record_md5, None)
        if begun and begun.info.lifecycle_stage == "active":
            own = self._by_key[step.key] = begun
            set_tags(client, own.info.run_id, own_tags)
        else:
            experiment = self._project.experiment("runs")
            own = self._by_key[step.key] = client.create_run(
                experiment, start, own_tags, step.stage
            )
        self.describe(step, record, run)

        counts = flatten(result.model_dump(exclude={*result.not_metrics}))
        params, metrics = job_settings(record), as_metrics(counts, end)
        if model:  # MLflow would give each count a chart of one bar, ahead of the curves
            params |= {f"result.{each.key}": counts.get(each.key, each.value) for each in metrics}
            metrics = self._missing_points(model, own, end)
        if isinstance(result, LearningCurve):  # its steps are numbers of pairs
            metrics = [x for n, point in result.points.items() for x in as_metrics(point, end, n)]
        log_values(client, own.info.run_id, params, metrics)
        datasets = [
            *(as_dataset(x, "input") for x in step.inputs if x.path.parent != layout.RECORDS),
            *(as_dataset(each, "output") for each in step.products),
            *(as_dataset(each, "checkpoint") for each in _kept_checkpoints(step, model)),
        ]
        if datasets:
            client.log_inputs(own.info.run_id, datasets)
        return own

    def describe(self, step: Step, record: Record, run: Run) -> None:
        """With links to the runs that made its inputs."""
        if (own := self._by_key[step.key]).info.lifecycle_stage != "active":
            return
        facts = _facts(record.notes, record.result if isinstance(record.result, Trained) else None)
        makers = dict.fromkeys(run.producer(each) for each in step.inputs)
        links = [link(x.stage, self.find(x).info) for x in makers if x.key in self._by_key]
        origins = f"Made from {', '.join(links)}." if links else ""
        if isinstance(record.result, Selected):
            origins = f"It {record.job.summary(record.result)}. {origins}"
        text = f"{origins}\n\n{facts}".strip("\n")[:MAX_TAG_VAL_LENGTH]
        changes = unless_edited(own.data.tags, {tags.NOTE: text}, earlier=[facts])
        set_tags(self._client, own.info.run_id, changes | {tags.ROLE: record.role.value})
        own.data.tags.update(changes)

    def finish(self, step: Step, run: Run) -> None:
        own = self._by_key[step.key].info
        self._client.set_terminated(own.run_id, end_time=own.end_time or _times(step, run)[1])
        self._client.set_tag(own.run_id, tags.PUBLISHED, "true")
        self._published.add(step.key)

    def _missing_points(self, model: Trained, own: MlflowRun, time: int) -> list[Metric]:
        """Those from before a resumption, or from while MLflow was down."""
        logged = own.data.metrics and self._client.get_metric_history(own.info.run_id, "dev_loss")
        updates = {metric.step for metric in logged or []}
        points = {int(point["update"]): dict(point) for point in model.curve}
        return [
            *as_metrics({"dev_loss_of_model": model.dev_loss}, time),
            *(
                metric
                for update, point in points.items()
                if point.pop("update") not in updates
                for metric in as_metrics(point, time, update)
            ),
        ]


def _times(step: Step, run: Run, model: Trained | None = None) -> tuple[int, int]:
    """Its start and end. Where they were not recorded, as in a pod, it ends with its run."""
    if times := run.times.get(step.stage):
        return milliseconds(times.start), milliseconds(times.end)
    end = milliseconds(run.about.date)
    return end - round(1000 * model.seconds if model else 0), end


def _kept_checkpoints(step: Step, model: Trained | None) -> list[Artifact]:
    if not (model and (folder := step.output_under(layout.CHECKPOINTS))):
        return []
    return [Artifact(each.file(folder.path), each.md5) for each in model.checkpoints]


def _facts(notes: list[str], model: Trained | None) -> str:
    """Markdown. Notes can quote a user's file names, so they go in a block of code."""
    lines = [f"    {line}" for note in notes for line in note.splitlines()]
    if model:
        lines += [
            "",
            "| Checkpoint at update | Dev loss | In the average | DVC hash |",
            "|--:|--:|---|---|",
        ]
        for each in model.checkpoints:
            averaged = "yes" if each.update in model.averaged_updates else "no"
            md5 = f"`{each.md5}`" + ("" if each.kept else " (not kept)")
            lines.append(f"| {each.update} | {each.dev_loss:.4f} | {averaged} | {md5} |")
    return without_secrets("\n".join(lines))[-MAX_TAG_VAL_LENGTH:]
