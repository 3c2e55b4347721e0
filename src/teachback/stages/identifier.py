"""Trains a fastText language identifier on the workspace's own bitext."""

import random
from collections import Counter
from pathlib import Path

from teachback.corpus.language_id import train_fasttext
from teachback.corpus.sampling import sample_languages
from teachback.stages.job import Context, Facts, Job

_LINES_PER_LANGUAGE = 10_000


class TrainIdentifier(Job):
    text: dict[str, list[Path]]
    seed: int
    out: Path

    def run(self, context: Context) -> Facts:
        examples = list(sample_languages(self.text, _LINES_PER_LANGUAGE, self.seed))
        random.Random(self.seed).shuffle(examples)
        train_fasttext(examples, self.out, context.scratch)
        return {"lines": dict(sorted(Counter(language for language, _ in examples).items()))}
