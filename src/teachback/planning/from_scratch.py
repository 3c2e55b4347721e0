"""The recipe for models that start from random weights. Teachers and students share the budget."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from teachback.config.models import Training
from teachback.config.steps import RESCORING, TrainedStep
from teachback.planning.rule import Rule, widened
from teachback.planning.sizes import (
    Params,
    differences,
    dropouts_for,
    loanwords_for,
    models_from,
    shape_of,
    vocabulary_size,
    weight_decay_for,
)

# Monolingual text, as a multiple of the bitext.
_LEAST_FOR_BT, _LEAST_FOR_BT_IN_A_SHORT_RUN = 0.1, 1
_LEAST_FOR_DAE, _ENOUGH_FOR_FULL_DAE = 1, 5
_MOST_BT_SHARE = 0.5  # of the examples
_LIKENESS_FOR_BT, _LIKENESS_FOR_BT_IN_A_SHORT_RUN = 0.1, 0.3  # of dev to the monolingual text
_FIRST_TEACHER_SHARE, _BT_TEACHER_SHARE = 0.5, 0.25  # of the budget; the students have the rest
_DAE_BESIDE_BT = 0.25  # of its weight at the start
_READINGS_OF_A_BT_PAIR = 2  # translating a line costs about half as much as training on it
_MOST_STUDENT_EPOCHS = 12  # the first teacher makes better use of any more time
_STUDENT_DECODER_LAYERS = 3
_DISTILLING_SHARE = 0.05  # of the budget; the rescoring's decoding takes as much again
_RESCORING_TO_TRAINING = 5  # in time, for a token
_FEWEST_DISTILLING_UPDATES = 150
_KD_TO_BITEXT = 2  # in examples
_MONOLINGUAL_IN_VOCABULARY = 0.1  # how much it counts towards the size


class FromScratch(Rule):
    def settings(self, tokens: float) -> Params:
        bt_share = self._bt_share(tokens)
        later = tokens * _BT_TEACHER_SHARE if bt_share else 0
        share = (tokens * (1 - _FIRST_TEACHER_SHARE) - later) / self.text.directions
        student = min(share, _MOST_STUDENT_EPOCHS * self._student_epoch(bt_share))
        first = tokens - later - student * self.text.directions
        text, bitext = self.text_in_use(tokens), self._bitext_in_use(tokens)
        epochs = (first + later) / max(text, 1)
        dropouts = dropouts_for(self.teacher, epochs, text)
        return {
            **self.baseline(tokens),
            "training.loanwords": loanwords_for(self.text),
            **self._helpers(tokens),
            **self._first_teacher(first, dropouts, bt_share, bitext),
            **self._back_translation(later, dropouts, bt_share, bitext),
            **self._students(student, bt_share, epochs, bitext),
            **self._distillation(tokens, student),
        }

    def switched_off(self, tokens: float) -> Iterator[str]:
        if self._ratio < _LEAST_FOR_BT:
            yield (
                "no back-translation or DAE: there is less than a tenth as much monolingual text "
                "as bitext"
            )
        elif not self._bt_share(tokens):
            how = "less than the bitext" if self._likeness is None else "too unlike dev"
            yield (
                f"no back-translation or DAE: the monolingual text is {how}, so in these hours "
                "the models gain more from the bitext"
            )
        elif self._ratio < _LEAST_FOR_DAE:
            yield (
                "no DAE: there is less monolingual text than bitext, so it would only take "
                "updates from translation"
            )
        if not self._has_deeper_teacher and not self._distilling_tokens(tokens):
            why = (
                "these hours are too few" if self._bt_share(tokens) else "there is only the bitext"
            )
            yield f"no distillation: {why}, so a student gains more from training on"

    def text_in_use(self, tokens: float) -> float:
        monolingual = self.text.monolingual if self._bt_share(tokens) else 0
        return self._bitext_in_use(tokens) + monolingual

    def larger(self) -> list[Rule]:
        return [replace(self, teacher=each) for each in models_from(self.teacher)[1:]]

    @property
    def _ratio(self) -> float:
        return self.text.monolingual / max(self.text.primary_bitext, 1)

    @property
    def _likeness(self) -> float | None:
        return self.text.dev.like_monolingual

    def _bt_share(self, tokens: float) -> float:
        """0 where it would take updates from a bitext that has more to teach."""
        has_time = tokens >= self.enough_tokens / 2
        if self._likeness is None:
            pays = has_time or self._ratio >= _LEAST_FOR_BT_IN_A_SHORT_RUN
        else:
            least = _LIKENESS_FOR_BT if has_time else _LIKENESS_FOR_BT_IN_A_SHORT_RUN
            pays = self._likeness >= least
        if not pays or self._ratio < _LEAST_FOR_BT:
            return 0
        return round(min(_MOST_BT_SHARE, self._ratio / (1 + self._ratio), self._likeness or 1), 2)

    def _student_epoch(self, bt_share: float) -> float:
        """In tokens: one pass over its bitext, or over the monolingual text if that is more."""
        monolingual = self.text.monolingual / self.text.directions if bt_share else 0
        return max(self.text.one_side / (1 - bt_share), monolingual)

    def _dae_weight(self, bt_share: float) -> float:
        if self._ratio < _LEAST_FOR_DAE:
            return 0
        return min(1, self._ratio / _ENOUGH_FOR_FULL_DAE) * bt_share / _MOST_BT_SHARE

    @property
    def _has_deeper_teacher(self) -> bool:
        return self.teacher.decoder_layers > _STUDENT_DECODER_LAYERS

    def _distilling_tokens(self, tokens: float) -> float:
        """For each direction. With nothing but the bitext, it made a student worse."""
        own = _DISTILLING_SHARE * tokens / self.text.directions
        is_enough = own >= _FEWEST_DISTILLING_UPDATES * self.profile.training.batch_tokens
        return own if is_enough and self._bt_share(tokens) else 0

    def _helper_weight(self, tokens: float) -> float:
        """In a short training, they would take the updates that the primary pairs need."""
        if self.text.all_bitext == self.text.primary_bitext:
            return 1
        return min(1, float(f"{tokens / self.enough_tokens:.1g}"))

    def _helpers(self, tokens: float) -> Params:
        weight = self._helper_weight(tokens)
        return {"multilingual.helper_weight": weight} if weight < 1 else {}

    def _bitext_in_use(self, tokens: float) -> float:
        """Helpers that are seldom sampled do little to stop a teacher memorising the rest."""
        primary = self.text.primary_bitext
        return primary + self._helper_weight(tokens) * (self.text.all_bitext - primary)

    def _first_teacher(
        self, tokens: float, dropouts: Params, bt_share: float, bitext: float
    ) -> Params:
        monolingual = self.text.monolingual if bt_share else 0
        text = self.text.all_bitext + _MONOLINGUAL_IN_VOCABULARY * monolingual
        dae = self._dae_weight(bt_share)
        ramp = [round(dae, 2), round(0.3 * dae, 2)]
        tasks: Params = {"objectives": ["mt"]}
        if dae:
            tasks = {"objectives": ["mt-dae"], "task_weights.dae": ramp}
        return {
            "vocabulary.multilingual_size": vocabulary_size(text, self.teacher),
            "vocabulary.multilingual_text": "both" if bt_share else "bitext",
            "multilingual": tasks | {"model": shape_of(self.teacher)},
            "multilingual.training": self._teaching(
                self.profile.multilingual, tokens, dropouts, epoch=bitext * (1 + fmean(ramp))
            ),
        }

    def _back_translation(
        self, tokens: float, dropouts: Params, share: float, bitext: float
    ) -> Params:
        if not share:
            return {"back_translation.enabled": False}
        read = tokens * share / self.text.directions  # and as much by each student
        dae = round(_DAE_BESIDE_BT * self._dae_weight(share), 2)
        genuine = (1 - share) / (1 + dae)
        return {
            "back_translation.max_lines": self.lines_for(read / _READINGS_OF_A_BT_PAIR),
            "teacher_bt1.bt_share": share,
            "teacher_bt1.task_weights.dae": dae,
            "teacher_bt1.training": self._teaching(
                self.profile.teacher_bt1, tokens, dropouts, epoch=bitext / genuine
            ),
        }

    def _students(self, tokens: float, bt_share: float, epochs: float, bitext: float) -> Params:
        """Each continues the last teacher on one direction, after that teacher's `epochs`."""
        layers = min(self.teacher.decoder_layers, _STUDENT_DECODER_LAYERS)
        model = self.teacher.model_copy(update={"decoder_layers": layers})
        own = max(self.text.one_side, 1)
        dropouts = dropouts_for(model, epochs + tokens * (1 - bt_share) / own, own)
        # Weight decay fitted to its own short epoch would make it forget the teacher.
        decay = self._weight_decay(self.profile.teacher_bt1, epoch=bitext / (1 - bt_share))
        training = self._step(self.profile.student, tokens)
        return {
            "student.model": differences(model, self.profile.baseline.model),
            "student.bt_share": bt_share or None,
            "student.training": training | dropouts | {"weight_decay": decay},
        }

    def _distillation(self, tokens: float, students: float) -> Params:
        """A copy of the teacher has nothing to learn from it, but has from their rescoring."""
        if self._has_deeper_teacher or not (own := self._distilling_tokens(tokens)):
            lines = self.lines_for(students)
            return {"distillation": {"enabled": self._has_deeper_teacher, "max_lines": lines}}
        data, bitext = self.profile.data, self.text.one_side
        is_monolingual = all(each.source in data.monolingual for each in data.primary_directions)
        available = self.text.monolingual / self.text.directions if is_monolingual else bitext
        decoded = min(own / _RESCORING_TO_TRAINING, available)
        student = self._widened(self.profile.student)
        training = self.training(self.profile.student, own)
        training.pop("validate_every", None)  # it then validates only after its last update
        return {
            "distillation": {
                "enabled": True,
                "teacher": RESCORING,
                "text": "monolingual" if is_monolingual else "bitext",
                "max_lines": self.lines_for(decoded, is_monolingual),
                "kd_ratio": float(f"{_KD_TO_BITEXT * bitext / decoded:.2g}"),
                "training": training | {"learning_rate": student.learning_rate / 2},
            }
        }

    def _teaching(self, step: TrainedStep, tokens: float, dropouts: Params, epoch: float) -> Params:
        decay = self._weight_decay(step, epoch)
        return self._step(step, tokens) | dropouts | {"weight_decay": decay}

    def _weight_decay(self, step: TrainedStep, epoch: float) -> float:
        """For a teacher that reads the bitext once in `epoch` tokens of all its tasks."""
        training = self._widened(step)
        return weight_decay_for(training.learning_rate, epoch / training.batch_tokens)

    def _step(self, step: TrainedStep, tokens: float) -> Params:
        return self.training(step, tokens) | {"learning_rate": self._widened(step).learning_rate}

    def _widened(self, step: TrainedStep) -> Training:
        return widened(
            self.profile.training_of(step), self.profile.multilingual.model, self.teacher
        )
