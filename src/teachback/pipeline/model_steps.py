"""The stages that train, decode and select: each with the settings that it reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teachback.config.languages import Direction
from teachback.config.models import Objective
from teachback.config.schema import Config, SyntheticText, TrainedStep
from teachback.pipeline import layout
from teachback.pipeline.data_steps import PreparedData
from teachback.pipeline.graph import Graph, System
from teachback.stages.baseline import TrainBaseline
from teachback.stages.combination import TrainCombination
from teachback.stages.decode import Decode
from teachback.stages.held_out import HeldOutSets
from teachback.stages.multilingual import TrainMultilingual
from teachback.stages.multitask import MONOLINGUAL_TASKS
from teachback.stages.select import Select
from teachback.stages.student import TrainStudent
from teachback.stages.teacher_bt1 import TrainTeacherBt1

Shards = list[Path]


@dataclass(frozen=True)
class ModelSteps:
    """Each method adds stages to the graph and returns what they write."""

    graph: Graph
    config: Config
    data: PreparedData
    imported: dict[str, System]

    def baseline(self, direction: Direction) -> Path:
        job = TrainBaseline(
            **self._bilingual(direction),
            bitext=self._bitext(direction),
            start_from=self._imported_start(self.config.baseline.init, direction),
            **self._training(self.config.baseline, "baseline", str(direction)),
        )
        return self.graph.add(f"baseline-{direction}", job).out

    def multilingual(self, objective: Objective) -> Path:
        job = TrainMultilingual(
            **self._multitask([objective]),
            objective=objective,
            start_from=self._imported_start(self.config.multilingual.init),
            **self._training(self.config.multilingual, objective),
        )
        return self.graph.add(f"multilingual-{objective}", job).out

    def select_teacher(self, models: Mapping[Objective, Path]) -> Path:
        candidates = {str(name): models[name] for name in self._possible_teachers()}
        dev = self._primary_dev()
        return self._select("select-teacher", candidates, dev, layout.MODELS / "teacher")

    def back_translate(self, name: str, system: Path, direction: Direction) -> Shards:
        """Makes training data for `direction`, by translating its target language backwards."""
        if text := self.data.monolingual.get(direction.target):
            amount = self.config.back_translation
            return self._decode(name, direction, system, text, amount, backwards=True)
        note = f"{direction} gets no back-translation: {direction.target} has no monolingual text"
        if note not in self.graph.notes:
            self.graph.notes.append(note)
        return []

    def translate_bitext(self, name: str, system: Path, direction: Direction) -> Shards:
        text, amount = self._bitext(direction), self.config.distillation
        return self._decode(name, direction, system, text, amount, backwards=False)

    def teacher_bt1(self, teacher: Path, bt1: dict[Direction, Shards]) -> Path:
        settings = self.config.teacher_bt1
        job = TrainTeacherBt1(
            **self._multitask(self._possible_teachers()),
            teacher=teacher,
            bt1=bt1,
            bt_share=settings.bt_share,
            start_from=teacher if settings.init == "teacher" else None,
            **self._training(settings, "teacher-bt1"),
        )
        return self.graph.add("teacher-bt1", job).out

    def student(
        self, direction: Direction, baseline: Path, kd: Shards, kd_ratio: float, bt2: Shards
    ) -> Path:
        settings, name = self.config.student, f"{direction}-{_ratio_name(kd_ratio)}"
        job = TrainStudent(
            **self._bilingual(direction),
            bitext=self._bitext(direction) if settings.use_bitext else None,
            kd=kd,
            kd_ratio=kd_ratio,
            bt2=bt2,
            start_from=baseline if settings.init == "baseline" else None,
            **self._training(settings, "sweep", name),
        )
        return self.graph.add(f"student-{name}", job).out

    def select_student(self, direction: Direction, sweep: Mapping[float, Path]) -> Path:
        candidates = {_ratio_name(ratio): sweep[ratio] for ratio in sorted(sweep)}
        dev, out = self._held_out(direction).dev, layout.MODELS / "student" / str(direction)
        return self._select(f"select-student-{direction}", candidates, {direction: dev}, out)

    def combine(
        self, direction: Direction, teacher: Path, kd: Shards, student: Path, hypotheses: Shards
    ) -> Path:
        settings, held_out = self.config.combination, self._held_out(direction)
        job = TrainCombination(
            direction=direction,
            first=teacher,
            first_on_bitext=kd,
            second=student,
            second_on_bitext=hypotheses,
            combiner_dev=held_out.combiner_dev,
            kept_out_dev=held_out.kept_out_dev,
            dev_upsampling=settings.dev_upsampling,
            with_source=settings.reads_source(direction),
            decoding=self.config.decoding,
            vocabulary=self.data.multilingual_vocabulary,
            architecture=self.config.combiner_model,
            engine=self.config.engine,
            start_from=teacher if settings.init == "teacher-bt1" else None,
            **self._training(settings, "combination", str(direction)),
        )
        return self.graph.add(f"combination-{direction}", job).out

    def select_final(self, direction: Direction, candidates: dict[str, Path]) -> Path:
        settings = self.config.selection
        return self._select(
            f"final-{direction}",
            {settings.final: candidates[settings.final]} if settings.final else candidates,
            {direction: self._held_out(direction).kept_out_dev},
            layout.MODELS / "final" / str(direction),
            margins={"combination": settings.combination_margin},
        )

    def _decode(
        self,
        name: str,
        direction: Direction,
        system: Path,
        text: Path,
        amount: SyntheticText,
        backwards: bool,
    ) -> Shards:
        shards = []
        for shard in range(amount.shards):
            job = Decode(
                system=system,
                direction=direction.reverse if backwards else direction,
                text=text,
                has_references=not backwards,
                max_lines=amount.max_lines,
                seed=self.config.data.seed,
                shard=shard,
                shards=amount.shards,
                decoding=self.config.decoding,
                out=layout.CORPORA / name / str(direction) / f"part-{shard + 1}",
            )
            suffix = f"-{shard + 1}" if amount.shards > 1 else ""
            shards.append(self.graph.add(f"{name}-{direction}{suffix}", job).out)
        return shards

    def _select(
        self,
        name: str,
        candidates: dict[str, Path],
        dev: dict[Direction, Path],
        out: Path,
        margins: dict[str, float] | None = None,
    ) -> Path:
        job = Select(
            candidates=candidates,
            margins=margins or {},
            dev=dev,
            metric=self.config.selection.metric,
            decoding=self.config.decoding,
            out=out,
        )
        return self.graph.add(name, job).out

    def _imported_start(self, name: str, direction: Direction | None = None) -> Path | None:
        """That system's model for `direction`, or else its first."""
        models = self.imported.get(name, {})
        return models[direction] if direction in models else next(iter(models.values()), None)

    def _training(self, step: TrainedStep, *name: str) -> dict[str, Any]:
        training, checkpoints = self.config.training_of(step), layout.CHECKPOINTS.joinpath(*name)
        return {
            "training": training,
            "out": layout.MODELS.joinpath(*name),
            "out_checkpoints": checkpoints if training.keep_checkpoints else None,
        }

    def _bilingual(self, direction: Direction) -> dict[str, Any]:
        return {
            "direction": direction,
            "dev": self._held_out(direction).dev,
            "vocabulary": self.data.pair_vocabularies[self.config.data.directions[direction]],
            "architecture": self.config.baseline.model,
            "engine": self.config.engine,
        }

    def _multitask(self, objectives: Iterable[Objective]) -> dict[str, Any]:
        """Only what these objectives read, so that DAE's settings never retrain MT+MLM."""
        settings = self.config.multilingual
        tasks = {task for objective in objectives for task in objective.split("-")}
        is_multitask = len(tasks) > 1
        return {
            "bitext": {each: self._bitext(each) for each in self.config.data.directions},
            "dev": self._primary_dev(),
            "text": self.data.text if is_multitask else {},
            "temperature": settings.temperature,
            "task_weights": {
                task: weight if is_multitask else 1.0
                for task, weight in settings.task_weights
                if task in tasks
            },
            **{
                task: getattr(settings, task) if task in tasks else None
                for task in MONOLINGUAL_TASKS
            },
            "vocabulary": self.data.multilingual_vocabulary,
            "architecture": settings.model,
        }

    def _possible_teachers(self) -> list[Objective]:
        pinned = self.config.selection.teacher
        return [pinned] if pinned else self.config.multilingual.objectives

    def _primary_dev(self) -> dict[Direction, Path]:
        return {each: self._held_out(each).dev for each in self.config.data.primary_directions}

    def _bitext(self, direction: Direction) -> Path:
        return self.data.bitext[self.config.data.directions[direction]]

    def _held_out(self, direction: Direction) -> HeldOutSets:
        return self.data.held_out[self.config.data.directions[direction]]


def _ratio_name(ratio: float) -> str:
    return f"kd{ratio}".removesuffix(".0").replace(".", "_")  # DVC splits keys at dots
