"""The stages that translate: to make training text, and to choose among systems."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from teachback.config.languages import Direction
from teachback.config.models import Objective
from teachback.config.schema import Config
from teachback.config.steps import RESCORING, TEACHER, SyntheticText
from teachback.pipeline import layout
from teachback.pipeline.graph import FINAL, Graph, System, final_stage
from teachback.pipeline.recipe.data_steps import PreparedData
from teachback.pipeline.recipe.outside_steps import llm_behind
from teachback.stages.decode.ask import Ask
from teachback.stages.decode.decode import Decode
from teachback.stages.decode.rescorer import FitRescoring
from teachback.stages.decode.select import Select

Shards = list[Path]


@dataclass(frozen=True)
class Hypotheses:
    """A system, with its translation of the bitext's source side."""

    system: Path
    shards: Shards
    # Of the two parts of dev, if it is behind an API, which a training stage should not wait for.
    of_dev: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Distilled:
    """A teacher's translations, for students to learn from."""

    shards: Shards
    of_bitext: Hypotheses | None = None  # among them


@dataclass(frozen=True)
class DecodeSteps:
    """Each method adds stages to the graph and returns what they write.

    A `teacher` is the recipe's own, if it trains one. A step may name an outside one instead.
    """

    graph: Graph
    config: Config
    data: PreparedData
    outside: dict[str, System]

    def back_translate(self, teacher: Path | None, number: int) -> dict[Direction, Shards]:
        """Makes training data for each direction, by translating its target language backwards."""
        settings, made = self.config.back_translation, {}
        named = settings.teacher if number == 1 else None
        if number < self.config.bt_rounds and (most := settings.max_lines_for_teachers):
            most = min(most, settings.max_lines or most)
            settings = settings.model_copy(update={"max_lines": most})
        for direction in self._directions_for_bt(number):
            if not (text := self.data.monolingual.get(direction.target)):
                reason = f"{direction.target} has no monolingual text"
                self.graph.note(f"{direction} gets no back-translation: {reason}")
            elif system := self._teacher("back_translation", named, direction.reverse, teacher):
                made[direction] = self._decode(
                    f"bt{number}", direction, system, text, settings, bt_round=number
                )
        return made

    def teacher_for_kd(self, direction: Direction, own: Path | None) -> Path | None:
        settings = self.config.distillation
        if not settings.for_first_student:
            return None
        return self._teacher("distillation", settings.teacher, direction, own)

    def distil(self, direction: Direction, system: Path | None) -> Distilled:
        if not system:
            return Distilled([])
        settings = self.config.distillation
        kd = None
        if settings.text != "monolingual":
            kd = self._translate_bitext("kd", system, direction)
        shards = [*kd.shards] if kd else []
        if settings.text != "bitext":
            if text := self.data.monolingual.get(direction.source):
                shards += self._decode("kd-monolingual", direction, system, text, settings)
            else:
                self.graph.note(f"{direction} has no {direction.source} monolingual text to distil")
        return Distilled(shards, kd)

    def hypotheses(
        self, direction: Direction, teacher: Path | None, kd: Hypotheses | None, student: Path
    ) -> tuple[Hypotheses, Hypotheses] | None:
        """What the combiner learns from: the teacher's, and the student's."""
        settings = self.config.combination
        if not settings.enabled:
            return None
        if not (first := self._teacher("combination", settings.teacher, direction, teacher)):
            return None
        if not kd or kd.system != first:  # otherwise KD is the teacher's hypotheses already
            kd = self._translate_bitext("teacher-hypotheses" if kd else "kd", first, direction)
        if llm_behind(first, self.graph):
            kd = replace(kd, of_dev=self._ask_for_dev(first, direction))
        return kd, self._translate_bitext("hypotheses", student, direction)

    def rescoring(
        self, direction: Direction, teacher: Path | None, student: Path, bt: Shards
    ) -> Path | None:
        if not (self.config.rescoring.enabled and teacher):
            return None
        job = FitRescoring(
            direction=direction,
            teacher=teacher,
            student=student,
            dev=self.data.held_out_of(direction).combiner_dev,
            candidates=self.config.rescoring.candidates,
            metric=self.config.selection.metric,
            decoding=self.config.decoding,
            knows_bt_tag=self.config.back_translation.tag and bool(bt),
            out=layout.MODELS / "rescoring" / str(direction),
        )
        self.graph.add(f"rescoring-{direction}", job)
        return self.graph.add_system("rescoring", [direction], job.out)

    def select_teacher(self, models: Mapping[Objective, Path]) -> Path | None:
        if not models:
            return None
        candidates = {str(name): models[name] for name in self.config.possible_teachers}
        dev = {
            each: self.data.held_out_of(each).dev for each in self.config.data.primary_directions
        }
        teacher = self._select("select-teacher", candidates, dev, layout.MODELS / TEACHER)
        if self.config.last_teacher == TEACHER:
            self.graph.add_system(TEACHER, self.config.data.directions, teacher)
        return teacher

    def select_student(self, direction: Direction, sweep: Mapping[str, Path]) -> Path:
        dev, out = self.data.held_out_of(direction).dev, layout.MODELS / "student" / str(direction)
        self._select(f"select-student-{direction}", dict(sweep), {direction: dev}, out)
        return self.graph.add_system("student", [direction], out)

    def select_final(self, direction: Direction, cheapest_first: dict[str, Path | None]) -> Path:
        pinned = self.config.pinned_final
        candidates = {name: system for name, system in cheapest_first.items() if system}
        for name in [x for x in candidates if llm_behind(candidates[x], self.graph)]:
            self.graph.note(f"the {name} needs an API to translate, so it is never `final`")
            del candidates[name]
        held_out = self.data.held_out_of(direction)
        has_used_dev = "rescoring" in candidates or "combination" in candidates
        dev = held_out.kept_out_dev if has_used_dev else held_out.dev
        margin = self.config.selection.combination_margin
        final = self._select(
            final_stage(direction),
            {pinned: candidates[pinned]} if pinned else candidates,
            {direction: dev},
            layout.MODELS / FINAL / str(direction),
            margins={"combination": margin}
            | ({RESCORING: margin} if RESCORING in candidates else {}),
        )
        return self.graph.add_system(FINAL, [direction], final)

    def _directions_for_bt(self, number: int) -> list[Direction]:
        """A teacher needs both ways of a pair, since each writes the other's next round."""
        settings, data = self.config.back_translation, self.config.data
        if not settings.enabled:
            return []
        if number == self.config.bt_rounds:  # for the students
            return list(data.primary_directions)
        pairs = data.directions.items()
        return [each for each, pair in pairs if settings.helpers or not data.pairs[pair].helper]

    def _teacher(
        self, step: str, named: str | None, direction: Direction, own: Path | None
    ) -> Path | None:
        if not named:
            return own
        if direction not in self.outside[named]:
            instead = "the recipe's own teacher does that" if own else "that is left out"
            self.graph.note(f"{step}.teacher: {named} does not translate {direction}, so {instead}")
        return self.outside[named].get(direction, own)

    def _translate_bitext(self, name: str, system: Path, direction: Direction) -> Hypotheses:
        text, amount = self.data.bitext_of(direction), self.config.distillation
        shards = self._decode(name, direction, system, text, amount)
        return Hypotheses(system, shards)

    def _ask_for_dev(self, llm: Path, direction: Direction) -> list[Path]:
        held_out = self.data.held_out_of(direction)
        jobs = {
            f"teacher-{text.name}-{direction}": Ask(
                system=llm,
                direction=direction,
                text=text,
                has_references=False,
                max_lines=None,
                seed=0,
                shard=0,
                shards=1,
                out=layout.CORPORA / f"teacher-{text.name}" / str(direction) / "part-1",
            )
            for text in (held_out.combiner_dev, held_out.kept_out_dev)
        }
        return [self.graph.add(name, job).out for name, job in jobs.items()]

    def _decode(
        self,
        name: str,
        direction: Direction,
        system: Path,
        text: Path,
        amount: SyntheticText,
        bt_round: int = 0,
    ) -> Shards:
        backwards, shards = bool(bt_round), []
        seed = self.config.data.seed
        if backwards and amount.max_lines:  # each round takes a sample of its own
            seed += bt_round - 1
        is_asked = bool(llm_behind(system, self.graph))
        how: dict[str, Any] = (
            {} if is_asked else {"decoding": amount.decoding(self.config.decoding)}
        )
        for shard in range(amount.shards):
            job = (Ask if is_asked else Decode)(
                system=system,
                direction=direction.reverse if backwards else direction,
                text=text,
                has_references=text in self.data.bitext.values(),
                max_lines=amount.max_lines,
                seed=seed,
                shard=shard,
                shards=amount.shards,
                **how,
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
