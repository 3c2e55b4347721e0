"""The settings under which a run continues the models that are in use, and its budget."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from teachback.config.languages import Direction
from teachback.config.models import Architecture, Training
from teachback.config.outside import IN_HISTORY, LAST_CHAMPION
from teachback.config.schema import Config
from teachback.config.steps import TEACHER
from teachback.config.trials import MAIN
from teachback.errors import UserError
from teachback.history.archive import Archive
from teachback.history.champions import continued_run, final_model, history_uri, run_in_use
from teachback.history.run import Run, Step
from teachback.pipeline.dvc.objects import Objects
from teachback.pipeline.graph import Graph, final_stage
from teachback.planning.workload import Workload
from teachback.stages.decode.rescorer import FitRescoring
from teachback.stages.train.combination import TrainCombination
from teachback.stages.train.training_job import TrainingJob
from teachback.translation.manifest import MANIFEST

Overrides = dict[str, Any]  # of params.yaml, by dotted keys

# Of the parent's peak. Its own ended near 0, and a short run must be able to settle again.
_RATE_SHARE = 1 / 3
# Over all the bitext, so that the old text is not forgotten.
_EPOCHS = {"baseline": 2, "student": 3}  # any other step has one
_SHORTEST_EPOCH = 50  # in updates, or a small corpus would get too few to learn a new word
_WARMUP_SHARE, _VALIDATIONS = 0.1, 5


def runs_to_continue(config: Config, archive: Archive) -> dict[Direction, Run]:
    """For each direction, the one whose `final` is in use."""
    whole = [run for run in archive.stored if run.about.is_complete and run.lock.trial == MAIN]
    if not whole:
        raise UserError("there is no model to continue yet; start with `teachback run`")
    latest = archive.current if archive.current in whole else whole[-1]
    assert latest
    if new := [each for each in config.data.primary_directions if not final_model(latest, each)]:
        raise UserError(f"{new[0]} has no model to continue yet; train one with `teachback run`")
    return {x: run_in_use(latest, x, archive, config) for x in config.data.primary_directions}


def continuing(config: Config, runs: Mapping[Direction, Run], archive: Archive) -> Overrides:
    """Each student continues its direction's champion, whichever kind of system that is.

    The teacher and the baselines continue those of the newest champion's run.
    """
    finals = [_Model.of(run, final_stage(x), archive) for x, run in runs.items()]
    combiners = [each for each in finals if isinstance(each.job, TrainCombination)]
    newest = max(runs.values(), key=lambda run: run.about.date)
    baseline = _Model.of(newest, f"baseline-{next(iter(runs))}", archive)
    student = _largest([each.student(archive) for each in finals])
    settings = {
        **{
            f"imported.{LAST_CHAMPION}.{direction}": history_uri(run, final_stage(direction))
            for direction, run in runs.items()
        },
        **_step(config, "baseline", history_uri(newest, "baseline-{direction}"), baseline),
        **_step(config, "student", LAST_CHAMPION, student),
    }
    teachers = [name for name in newest.steps if name.startswith(("select-teacher", TEACHER))]
    if teachers and config.multilingual.enabled:
        teacher = _Model.of(newest, teachers[-1], archive)
        settings |= _step(config, "multilingual", history_uri(newest, teachers[-1]), teacher)
        settings["multilingual.objectives"] = [config.selection.teacher or teacher.objective]
        settings["teacher_bt1.init"] = TEACHER
        if not config.multilingual.init.startswith(IN_HISTORY):
            settings |= _training(config, "teacher_bt1", teacher)
    if combiners:
        settings |= _step(config, "combination", LAST_CHAMPION, _largest(combiners))
    # The last champion is the yardstick now, and a new combiner would need a whole training.
    is_kept = {"control": False, "combination": bool(combiners)}
    for key in is_kept:
        if getattr(config, key).enabled != is_kept[key]:
            settings[f"{key}.enabled"] = is_kept[key]
        if config.selection.final == key and not is_kept[key]:
            settings["selection.final"] = None
    return settings


def budget(config: Config, graph: Graph, scale: float = 1) -> Overrides:
    """It goes by the text alone, so it does not shrink from one month to the next."""
    workload, settings = Workload(graph), {}
    tokens = {
        direction: workload.of(graph.stages[f"prepare-{pair}"].job.outputs[0]).tokens
        for direction, pair in config.data.directions.items()
    }
    one_direction = max(tokens[each] for each in config.data.primary_directions)
    distilled = {"distillation": config.distillation} if config.distillation.from_rescoring else {}
    for key, step in (config.trained_steps | distilled).items():
        epoch = sum(tokens.values()) if key in ("multilingual", "teacher_bt1") else one_direction
        epoch = max(_SHORTEST_EPOCH, epoch / config.training_of(step).batch_tokens)
        updates = max(_VALIDATIONS, int(float(f"{scale * _EPOCHS.get(key, 1) * epoch:.2g}")))
        settings[f"{key}.training"] = {
            "updates": updates,
            "warmup_updates": round(_WARMUP_SHARE * updates),
            "validate_every": updates if key in distilled else updates // _VALIDATIONS,
        }
    return settings


@dataclass(frozen=True)
class _Model:
    """One of an earlier run, with the stage that trained it. A selection only copies."""

    run: Run
    step: Step
    job: TrainingJob
    shape: Architecture
    objective: str | None
    is_retrained: bool

    @classmethod
    def of(cls, run: Run, stage: str, archive: Archive) -> Self:
        if not (model := run.model(stage)):
            raise UserError(f"run {run.id} has no {stage} to continue; use `teachback run`")
        step = run.maker(model.md5)
        job, manifest = step.record(archive.objects).job, _manifest(model.md5, archive.objects)
        if isinstance(job, FitRescoring):
            return cls._member(run, step, job.student, archive)
        assert isinstance(job, TrainingJob)
        shape = Architecture.model_validate(manifest["architecture"])
        is_retrained = any(continued_run(run, each, archive) for each in job.directions)
        return cls(run, step, job, shape, manifest.get("objective"), is_retrained)

    def student(self, archive: Archive) -> Self:
        """What a student takes from it."""
        if not isinstance(self.job, TrainCombination):
            return self
        return self._member(self.run, self.step, self.job.second, archive)

    @classmethod
    def _member(cls, run: Run, step: Step, folder: Path, archive: Archive) -> Self:
        member = next(each for each in step.inputs if each.path == folder)
        return cls.of(run, run.producer(member).stage, archive)


def _manifest(md5: str, objects: Objects) -> Any:
    return json.loads(objects.read(objects.files(md5)[MANIFEST]))


def _largest(models: list[_Model]) -> _Model:
    """The directions share their settings. Those of the largest are the safest."""
    return max(models, key=lambda x: (x.shape.multiplications(0), -x.job.training.learning_rate))


def _step(config: Config, key: str, init: str, parent: _Model) -> Overrides:
    """A step that continues such a model already keeps its training: it may have been tuned."""
    step = getattr(config, key)
    settings = {f"{key}.init": init, f"{key}.model": dict(parent.shape)}
    if step.init.startswith((IN_HISTORY, LAST_CHAMPION)) and step.model == parent.shape:
        return settings
    return settings | _training(config, key, parent)


def _training(config: Config, key: str, parent: _Model) -> Overrides:
    """The parent's, wherever it differs from this step's, but at a lower rate."""
    ours, theirs = config.training_of(getattr(config, key)), parent.job.training
    rate = theirs.learning_rate * (1 if parent.is_retrained else _RATE_SHARE)
    wanted: Training = theirs.model_copy(
        update={"learning_rate": float(f"{rate:.2g}"), "seed": ours.seed}
    )
    return {f"{key}.training.{name}": x for name, x in wanted if x != getattr(ours, name)}
