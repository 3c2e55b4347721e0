"""Measures how often each system writes nothing, loops, or writes in another language."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

from teachback.corpus.language_id import FastText, train_fasttext
from teachback.corpus.machine_output import loops
from teachback.corpus.sampling import sample_languages
from teachback.evaluation.tables import AllScores
from teachback.stages.findings import put
from teachback.stages.job import Context, Facts, Job
from teachback.stages.translations import Translated, Translations

_LINES_PER_LANGUAGE = 10_000


class OffTarget(Job):
    """The judge is trained here, because no published one knows every language."""

    translations: Translations
    text: dict[str, list[Path]]
    seed: int

    def run(self, context: Context) -> Facts:
        examples = list(sample_languages(self.text, _LINES_PER_LANGUAGE, self.seed))
        random.Random(self.seed).shuffle(examples)
        train_fasttext(examples, judge := context.scratch / "judge.bin", context.scratch)
        identify = cache(FastText(judge).identify)

        def rates(lines: Sequence[str], of: Translated) -> dict[str, float]:
            language = of.direction.target
            strays = (any(map(str.isalpha, x)) and identify(x) != language for x in lines)
            return {
                "off_target": fmean(strays),
                "empty": fmean(not line for line in lines),
                "looping": fmean(map(loops, of.text.sources, lines)),
            }

        scores: AllScores = {}
        for each in self.translations.read():
            own_mistakes = rates(each.text.references[0], each)
            floor = {f"{fault}_of_references": rate for fault, rate in own_mistakes.items()}
            for system, lines in each.hypotheses.items():
                put(scores, each.set_name, system, str(each.direction), rates(lines, each) | floor)
        return {"scores": scores}
