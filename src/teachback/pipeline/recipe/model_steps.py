"""The stages that train a model: each with the settings that it reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teachback.config.languages import Direction
from teachback.config.models import Architecture, Objective, TaskWeights, Training
from teachback.config.outside import LAST_CHAMPION, REGISTRY, for_direction
from teachback.config.schema import Config
from teachback.config.steps import DISTILLED, SCRATCH, TEACHER, teacher_name
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph, System
from teachback.pipeline.recipe.data_steps import PreparedData
from teachback.pipeline.recipe.decode_steps import Hypotheses, Shards
from teachback.pipeline.recipe.outside_steps import OutsideSteps
from teachback.stages.train.baseline import TrainBaseline
from teachback.stages.train.combination import TrainCombination
from teachback.stages.train.multilingual import TrainMultilingual
from teachback.stages.train.multitask import MONOLINGUAL_TASKS
from teachback.stages.train.next_teacher import TrainNextTeacher
from teachback.stages.train.student import TrainStudent


@dataclass(frozen=True)
class ModelSteps:
    """Each method adds stages to the graph and returns what they write."""

    graph: Graph
    config: Config
    data: PreparedData
    outside: dict[str, System]

    def baseline(self, direction: Direction) -> Path:
        settings = self.config.baseline
        return self._on_bitext(
            "baseline", direction, settings.model, self.config.training_of(settings)
        )

    def control(self, direction: Direction) -> Path | None:
        if not self.config.control.enabled:
            return None
        model = self.config.bilingual_model(self.config.control)
        return self._on_bitext("control", direction, model, self.config.control_training)

    def multilingual(self, objective: Objective) -> Path:
        settings, stage = self.config.multilingual, f"multilingual-{objective}"
        job = TrainMultilingual(
            **self._multitask([objective], settings.task_weights),
            objective=objective,
            start_from=self._start(stage, settings.init.replace("{objective}", objective)),
            **self._training(self.config.training_of(settings), objective),
        )
        model = self.graph.add(stage, job).out
        return self.graph.add_system(objective, self.config.data.directions, model)

    def next_teacher(self, teacher: Path | None, bt: dict[Direction, Shards], number: int) -> Path:
        """It learns from that round of back-translation."""
        assert teacher, "without a teacher of our own there is only one round"
        settings, name = self.config.teacher_bt1, teacher_name(number)
        init = settings.init if number == 1 or settings.init == SCRATCH else TEACHER
        weights = settings.task_weights.over(self.config.multilingual.task_weights)
        job = TrainNextTeacher(
            **self._multitask(self.config.possible_teachers, weights),
            teacher=teacher,
            bt=bt,
            bt_round=number,
            bt_tag=self.config.back_translation.tag,
            bt_share=settings.bt_share,
            start_from=self._start(name, init, own={TEACHER: teacher}),
            **self._training(self.config.training_of(settings), name),
        )
        model = self.graph.add(name, job).out
        return self.graph.add_system(name, self.config.data.directions, model)

    def students(
        self,
        direction: Direction,
        baseline: Path,
        teacher: Path | None,
        kd: Shards,
        bt: Shards,
    ) -> dict[str, Path]:
        """One for each KD ratio."""
        settings, sweep = self.config.student, {}
        own = {"baseline": baseline, TEACHER: teacher}
        start = self._start(f"student-{direction}", settings.init, direction, own)
        for ratio in sorted(settings.kd_ratios) if kd else [0.0]:
            name = f"kd{ratio}".removesuffix(".0").replace(".", "_")  # DVC splits keys at dots
            job = TrainStudent(
                **self._student(direction, kd, ratio, bt),
                start_from=start,
                takes_parents_shape=settings.init == LAST_CHAMPION,
                takes_new_vocabulary=settings.init == TEACHER and settings.vocabulary == "pair",
                **self._training(self.config.training_of(settings), "sweep", f"{direction}-{name}"),
            )
            sweep[name] = self.graph.add(f"student-{direction}-{name}", job).out
        return sweep

    def distilled(
        self, direction: Direction, rescoring: Path | None, kd: Shards, bt: Shards
    ) -> Path | None:
        """The rescoring's student, trained on with its translations."""
        if not kd:
            return None
        job = TrainStudent(
            **self._student(direction, kd, self.config.distillation.kd_ratio, bt),
            start_from=rescoring,
            takes_parents_shape=True,
            is_distilled=True,
            **self._training(self.config.distilled_training, DISTILLED, str(direction)),
        )
        model = self.graph.add(f"{DISTILLED}-{direction}", job).out
        return self.graph.add_system(DISTILLED, [direction], model)

    def combiner(
        self, direction: Direction, teacher: Path | None, first: Hypotheses, second: Hypotheses
    ) -> Path:
        settings, held_out = self.config.combination, self.data.held_out_of(direction)
        stage, own = f"combination-{direction}", {TEACHER: teacher}
        job = TrainCombination(
            direction=direction,
            first=first.system,
            first_on_bitext=first.shards,
            first_on_dev=first.of_dev,
            second=second.system,
            second_on_bitext=second.shards,
            combiner_dev=held_out.combiner_dev,
            kept_out_dev=held_out.kept_out_dev,
            dev_upsampling=settings.dev_upsampling,
            with_source=settings.reads_source(direction),
            decoding=self.config.decoding,
            vocabulary=self.data.multilingual_vocabulary,
            architecture=self.config.combiner_model,
            engine=self.config.engine,
            start_from=self._start(stage, settings.init, direction, own),
            takes_parents_shape=settings.init == LAST_CHAMPION,
            **self._training(self.config.training_of(settings), "combination", str(direction)),
        )
        return self.graph.add_system("combination", [direction], self.graph.add(stage, job).out)

    def _student(
        self, direction: Direction, kd: Shards, ratio: float, bt: Shards
    ) -> dict[str, Any]:
        settings = self.config.student
        vocabulary = self._vocabulary(direction, settings.init)
        return {
            **self._bilingual(direction, self.config.bilingual_model(settings), vocabulary),
            "bitext": self.data.bitext_of(direction) if settings.use_bitext else None,
            "kd": kd if ratio else [],
            "kd_ratio": ratio,
            "bt": bt,
            "bt_round": self.config.bt_rounds,
            "bt_tag": self.config.back_translation.tag,
            "bt_share": settings.bt_share,
        }

    def _on_bitext(
        self, system: str, direction: Direction, model: Architecture, training: Training
    ) -> Path:
        stage = f"{system}-{direction}"
        vocabulary = self._vocabulary(direction, self.config.baseline.init)
        job = TrainBaseline(
            **self._bilingual(direction, model, vocabulary),
            bitext=self.data.bitext_of(direction),
            start_from=self._start(stage, self.config.baseline.init, direction),
            **self._training(training, system, str(direction)),
        )
        return self.graph.add_system(system, [direction], self.graph.add(stage, job).out)

    def _start(
        self,
        stage: str,
        init: str,
        direction: Direction | None = None,
        own: Mapping[str, Path | None] | None = None,
    ) -> Path | None:
        """Of an imported system, its model for `direction`, or else its first."""
        if init.startswith(REGISTRY):
            uri = for_direction(init, direction) if direction else init
            return OutsideSteps(self.graph, self.config).parent(uri, stage)
        if pretrained := self.data.trainable.get(init):
            return pretrained.out
        if models := self.outside.get(init):
            return models[direction] if direction in models else next(iter(models.values()))
        return (own or {}).get(init)

    def _training(self, training: Training, *name: str) -> dict[str, Any]:
        checkpoints = layout.CHECKPOINTS.joinpath(*name)
        return {
            "training": training,
            "out": layout.MODELS.joinpath(*name),
            "out_checkpoints": checkpoints if training.keep_checkpoints else None,
        }

    def _bilingual(
        self, direction: Direction, model: Architecture, vocabulary: Path
    ) -> dict[str, Any]:
        return {
            "direction": direction,
            "dev": self.data.held_out_of(direction).dev,
            "vocabulary": vocabulary,
            "architecture": model,
            "engine": self.config.engine,
        }

    def _vocabulary(self, direction: Direction, init: str) -> Path:
        """Whatever descends from a pretrained model keeps its vocabulary."""
        parents = {"baseline": self.config.baseline, TEACHER: self.config.multilingual}
        if init == TEACHER and self.config.student.vocabulary == TEACHER:
            return self.data.multilingual_vocabulary
        if init in parents:
            init = dict(parents[init])["init"]
        if pretrained := self.data.trainable.get(init):
            return pretrained.out_vocabulary
        return self.data.pair_vocabularies[self.config.data.directions[direction]]

    def _multitask(self, objectives: Iterable[Objective], weights: TaskWeights) -> dict[str, Any]:
        """Only what these objectives read, so that DAE's settings never retrain MT+MLM."""
        settings = self.config.multilingual
        tasks = {task for objective in objectives for task in objective.split("-")}
        is_multitask = len(tasks) > 1
        weighted = self.config.data.helpers if settings.helper_weight != 1 else []
        return {
            "bitext": {each: self.data.bitext_of(each) for each in self.config.data.directions},
            "dev": {
                each: self.data.held_out_of(each).dev
                for each in self.config.data.primary_directions
            },
            "text": self.data.text if is_multitask else {},
            "temperature": settings.temperature,
            "helper_weights": dict.fromkeys(weighted, settings.helper_weight),
            "task_weights": {
                task: weight if is_multitask else 1.0 for task, weight in weights if task in tasks
            },
            **{
                task: getattr(settings, task) if task in tasks else None
                for task in MONOLINGUAL_TASKS
            },
            "vocabulary": self.data.multilingual_vocabulary,
            "architecture": settings.model,
        }
