"""Measures how often each system writes in another of the workspace's languages."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

from teachback.corpus.language_id import FastText, train_fasttext
from teachback.corpus.sampling import sample_languages
from teachback.evaluation.tables import AllScores
from teachback.stages.findings import put
from teachback.stages.job import Context, Facts, Job
from teachback.stages.translations import Translations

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

        def rate(lines: Sequence[str], language: str) -> float:
            return fmean(any(map(str.isalpha, x)) and identify(x) != language for x in lines)

        scores: AllScores = {}
        for each in self.translations.read():
            language = each.direction.target
            floor = rate(each.text.references[0], language)  # the judge's own mistakes
            for system, lines in each.hypotheses.items():
                found = {"off_target": rate(lines, language), "off_target_of_references": floor}
                put(scores, each.set_name, system, str(each.direction), found)
        return {"scores": scores}
