"""The recipe on top of a pretrained teacher. The budget is that of the students."""

import math
from collections.abc import Iterator

from teachback.planning.rule import Rule
from teachback.planning.sizes import Params, budget_of, shape_of

UNTUNED = "untuned"  # the pretrained model's name in params.yaml, and its row in the tables

_PIECES = 40_000  # of its vocabulary, unless the text needs more
_ITS_OWN_PIECES = 256_000  # NLLB's, which has the most
# For each teacher. SIL's machine.py tunes NLLB for 5,000 updates of 64 sentences.
_MOST_TOKENS, _MOST_EPOCHS = 5000 * 2048, 40
_BT_SHARE = 0.5
# In bytes for each weight. Converting peaks at 7, and a pod's disk holds several saved states.
_POD_MEMORY, _POD_DISK = 16, 64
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
        teacher_tokens = min(_MOST_TOKENS, _MOST_EPOCHS * self.text.all_bitext)
        teacher_tokens *= min(1, tokens / self.enough_tokens)  # less only to fit the hours
        pairs = set(self.profile.data.primary_directions.values())
        read_by_teacher = self.lines_for(_BT_SHARE * teacher_tokens / (2 * len(pairs)))
        updates = teacher_tokens / self.profile.training.batch_tokens
        gentle = _TRAINING | budget_of(_TRAINING, updates)
        each = tokens / self.text.directions
        lines = self.lines_for(each / 2 / _READINGS_OF_A_LINE)  # half is KD, and half is BT
        decoding = {"max_lines": lines, "beam_size": 2, "precision": "auto"}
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
            "back_translation": decoding | {"max_lines_for_teachers": read_by_teacher, "rounds": 2},
            "teacher_bt1": {"bt_share": _BT_SHARE, "training": gentle},
            "distillation": decoding | {"text": "both"},
            "student": {"init": "baseline", "kd_ratios": [1], "bt_share": None},
            "student.training": self.training(self.profile.student, each)
            | {"learning_rate": baseline.learning_rate, "dropout": 0.05},
            "rescoring.enabled": False,
            "combination": {"enabled": False, "init": "scratch"},
            "decoding.length_penalty": 1.0,
            "cluster.pods": self._pods(),
            "runtime": {"parallel_stages": 1, "decode_batch_tokens": 8192},
        }

    def _pods(self) -> Params:
        gibi_weights = self.teacher.multiplications(_ITS_OWN_PIECES) / 2**30
        memory, disk = (max(10, math.ceil(x * gibi_weights)) for x in (_POD_MEMORY, _POD_DISK))
        return {
            "default": {"memory": f"{memory}Gi", "scratch": f"{disk}Gi"},
            "training": {"gpus": 1},
            "decoding": {"gpus": 1},
        }

    def switched_off(self, tokens: float) -> Iterator[str]:
        yield "no DAE: the pretrained model knows its languages from far more text"
        yield "no rescoring or combiner: either would ship a model as large as the teacher"
