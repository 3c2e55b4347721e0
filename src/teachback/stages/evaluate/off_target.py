"""Measures how often each system writes nothing, loops, or writes in another language."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

from teachback.corpus.filters.machine_output import loops
from teachback.corpus.language_id.identifiers import FastText, train_fasttext
from teachback.corpus.samples import sample_languages
from teachback.evaluation.tables import merge_scores
from teachback.evaluation.translations import Translated, Translations
from teachback.stages.job import Context, Input, Job, Kind, Role, Scored

_LINES_PER_LANGUAGE = 10_000


class OffTarget(Job):
    """The judge is trained here, because no published one knows every language."""

    kind = Kind("off_target", Role.SCORING, version=1)

    translations: Input[Translations]
    text: Input[dict[str, list[Path]]]
    seed: int

    def run(self, context: Context) -> Scored:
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

        parts = []
        for each in self.translations.read():
            own_mistakes = rates(each.text.references[0], each)
            floor = {f"{fault}_of_references": rate for fault, rate in own_mistakes.items()}
            found = {name: rates(lines, each) | floor for name, lines in each.hypotheses.items()}
            parts.append(each.as_table(found))
        return Scored(scores=merge_scores(parts))
