"""The recipe on top of a pretrained teacher. The budget is that of the students."""

from collections.abc import Iterator

from teachback.planning.rule import Rule
from teachback.planning.sizes import Params, budget_of, shape_of

UNTUNED = "untuned"  # the pretrained model's name in params.yaml, and its row in the tables

_PIECES = 40_000  # of its vocabulary, unless the text needs more
_EPOCHS, _MOST_OF_THE_BUDGET = 4, 0.1  # for each teacher
_READINGS_OF_A_LINE = 4
# It has learnt with Adam, and a large step would make it forget. Its checkpoints are gigabytes.
_TRAINING: Params = {
    "optimizer": "adam",
    "learning_rate": 0.0001,
    "weight_decay": 0.0,
    "dropout": 0.1,
    "warmup_updates": 200,
    "validate_every": 250,
    "keep_checkpoints": False,
}


class FineTuning(Rule):
    def settings(self, tokens: float) -> Params:
        teacher_tokens = min(_EPOCHS * self.text.all_bitext, _MOST_OF_THE_BUDGET * tokens)
        updates = teacher_tokens / self.profile.training.batch_tokens
        gentle = _TRAINING | budget_of(_TRAINING, updates)
        each = tokens / self.text.directions
        lines = self.lines_for(each / 2 / _READINGS_OF_A_LINE)  # half is KD, and half is BT
        baseline = self.profile.training_of(self.profile.baseline)
        return {
            **self.baseline(tokens),
            "vocabulary.multilingual_size": _PIECES,
            "multilingual": {
                "init": UNTUNED,
                "model": shape_of(self.teacher),
                "objectives": ["mt"],
                "training": gentle,
            },
            "back_translation": {"max_lines": lines, "rounds": 2, "beam_size": 2},
            "teacher_bt1": {"bt_share": 0.5, "training": gentle},
            "distillation": {"text": "both", "max_lines": lines, "beam_size": 2},
            "student": {"init": "baseline", "kd_ratios": [1], "bt_share": None},
            "student.training": self.training(self.profile.student, each)
            | {"learning_rate": baseline.learning_rate, "dropout": 0.05},
            "rescoring.enabled": False,
            "combination": {"enabled": False, "init": "scratch"},
            "runtime": {"parallel_stages": 1, "activation_checkpointing": True},
        }

    def switched_off(self, tokens: float) -> Iterator[str]:
        yield "no DAE: the pretrained model knows its languages from far more text"
        yield "no rescoring or combiner: either would ship a model as large as the teacher"
