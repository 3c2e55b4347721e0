"""The recipe for models that start from random weights. The budget is that of the teachers."""

from collections.abc import Iterator

from teachback.config.fitting.rule import Rule
from teachback.config.fitting.sizes import Params, dropout_for, models_from, vocabulary_size, within
from teachback.config.steps import TrainedStep

# Monolingual text, as a multiple of the bitext.
_LEAST_FOR_BT, _LEAST_FOR_DAE, _ENOUGH_FOR_FULL_DAE = 0.1, 1, 5
_MOST_BT_SHARE = 0.8
_FIRST_TEACHER_SHARE = 0.35  # of the budget
_UPDATES_A_ROUND, _MOST_ROUNDS = 700, 4
_READINGS_OF_A_BT_PAIR = 2  # translating a line costs about half as much as training on it
_LAST_PHASE_SHARE, _DISTILLATION_SHARE = 0.1, 0.3  # of the budget, for all students together
_STUDENT_DECODER_LAYERS = 2
_MONOLINGUAL_IN_VOCABULARY = 0.1  # how much it counts towards the size


class FromScratch(Rule):
    def settings(self, tokens: float) -> Params:
        first = tokens * _FIRST_TEACHER_SHARE if self._back_translates else tokens
        dropout = dropout_for(self.teacher, tokens, self.text.all_bitext + self.text.monolingual)
        return {
            **self.baseline(tokens),
            **self._first_teacher(first, dropout),
            **self._back_translation(tokens - first, dropout),
            **self._students(tokens),
        }

    def switched_off(self) -> Iterator[str]:
        if not self._back_translates:
            yield (
                "no back-translation or DAE: there is less than a tenth as much monolingual text "
                "as bitext"
            )
        elif self._ratio < _LEAST_FOR_DAE:
            yield (
                "no DAE: there is less monolingual text than bitext, so it would only take "
                "updates from translation"
            )
        if not self._distils:
            yield (
                "no distillation or combiner: each student is a copy of its teacher, so the "
                "teacher has nothing more to teach it, and their translations hardly differ"
            )

    def larger(self) -> list[Rule]:
        return list(map(self.with_teacher, models_from(self.teacher)[1:]))

    @property
    def _ratio(self) -> float:
        return self.text.monolingual / max(self.text.primary_bitext, 1)

    @property
    def _back_translates(self) -> bool:
        return self._ratio >= _LEAST_FOR_BT

    @property
    def _distils(self) -> bool:
        return self.teacher.decoder_layers > _STUDENT_DECODER_LAYERS

    def _first_teacher(self, tokens: float, dropout: float) -> Params:
        text = self.text.all_bitext + _MONOLINGUAL_IN_VOCABULARY * self.text.monolingual
        tuned = self.profile.vocabulary.multilingual_size
        weight = min(1, self._ratio / _ENOUGH_FOR_FULL_DAE)
        tasks: Params = {"objectives": ["mt"]}
        if self._ratio >= _LEAST_FOR_DAE:
            ramp = [round(weight, 2), round(0.3 * weight, 2)]
            tasks = {"objectives": ["mt-dae"], "task_weights.dae": ramp}
        return {
            "vocabulary.multilingual_size": vocabulary_size(tuned, text, self.teacher),
            "multilingual": tasks | {"model": self.teacher.model_dump(exclude={"norm"})},
            "multilingual.training": self._step(self.profile.multilingual, tokens, dropout),
        }

    def _back_translation(self, tokens: float, dropout: float) -> Params:
        if not self._back_translates:
            return {"back_translation.enabled": False}
        step = self.profile.teacher_bt1
        updates = tokens / self.profile.training_of(step).batch_tokens
        teachers = round(within(updates / _UPDATES_A_ROUND, 1, _MOST_ROUNDS))
        share = round(min(_MOST_BT_SHARE, self._ratio / (1 + self._ratio)), 2)
        read = tokens / teachers * share / self.text.directions
        return {
            "back_translation.rounds": teachers + 1,  # the last is for the students
            "back_translation.max_lines": self.lines_for(read / _READINGS_OF_A_BT_PAIR),
            "teacher_bt1.bt_share": share,
            "teacher_bt1.training": self._step(step, tokens / teachers, dropout),
        }

    def _students(self, tokens: float) -> Params:
        each = tokens / self.text.directions
        each *= _DISTILLATION_SHARE if self._distils else _LAST_PHASE_SHARE
        shape = self.teacher.model_dump(exclude={"norm"})
        return {
            "student.model": shape | {"decoder_layers": _STUDENT_DECODER_LAYERS},
            "student.training": self._step(self.profile.student, each),
            "distillation": {"enabled": self._distils, "max_lines": self.lines_for(each)},
            "combination.enabled": self._distils,
            "combination.training": self._step(self.profile.combination, each),
        }

    def _step(self, step: TrainedStep, tokens: float, dropout: float | None = None) -> Params:
        """A wider model takes smaller steps."""
        narrowing = self.profile.multilingual.model.width / self.teacher.width
        rate = float(f"{self.profile.training_of(step).learning_rate * narrowing:.2g}")
        settings = self.training(step, tokens) | {"learning_rate": rate}
        return settings | ({"dropout": dropout} if dropout else {})
