"""Measures how much of each language's own bitext the identifiers recognise, and picks one."""

import json
import random
from collections import defaultdict
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import fmean

from teachback.config.data import Filters, Identifier
from teachback.corpus.filters import rules
from teachback.corpus.filters.cleaner import Account, Cleaner
from teachback.corpus.filters.funnel import Filter
from teachback.corpus.folder import read_lines
from teachback.corpus.language_id.chosen import CHOICES, TRAINED_MODEL, labels_for, load_identifier
from teachback.corpus.language_id.identifiers import LanguageIdentifier, train_fasttext
from teachback.corpus.scripts import has_words
from teachback.corpus.sources.raw_text import RawSource
from teachback.errors import UserError
from teachback.stages.job import Context, Input, Job, Kind, Model, Output, Result, Role

_SEGMENTS_READ_OF_A_SOURCE = 100_000
_LINES_PER_LANGUAGE = 10_000
_MEASURED_SHARE = 0.1
_LEAST_USEFUL_RECALL = 0.7
# A model trained here calls any other language one of ours, so it must win by this much.
_MARGIN_FOR_TRAINED = 0.03


class ChosenIdentifiers(Result, frozen=True):
    recall: dict[str, dict[str, float | None]]  # by language, then by identifier
    chosen: dict[str, str | None]


class ChooseIdentifiers(Job):
    kind = Kind(
        "choose_identifiers",
        Role.DATA,
        version=4,
        change="it reads slipped bitext as repaired",
    )

    wanted: dict[str, Identifier]
    bitext: Input[list[RawSource]]
    held_out: Input[list[Path]]
    filters: Filters
    given_model: Input[Path | None]
    accept: dict[str, list[str]]
    min_words: int
    seed: int
    out: Output[Model[Path]]

    def run(self, context: Context) -> ChosenIdentifiers:
        self.out.mkdir()
        text = self._sample(context)
        cuts = {language: int(_MEASURED_SHARE * len(lines)) for language, lines in text.items()}
        names = {name for wanted in self.wanted.values() for name in _candidates(wanted)}
        if "fasttext" in names and not self.given_model:
            examples = [(each, line) for each in text for line in text[each][cuts[each] :]]
            random.Random(self.seed).shuffle(examples)
            train_fasttext(examples, self.out / TRAINED_MODEL, context.scratch)
        identifiers = {name: load_identifier(name, self.out, self.given_model) for name in names}

        recalls, choices = {}, {}
        for language, wanted in self.wanted.items():
            recalls[language] = {
                name: self._recall(identifiers[name], labels, text[language][: cuts[language]])
                for name in _candidates(wanted)
                if (labels := labels_for(identifiers[name], self._accepted(language)))
            }
            choices[language] = self._choose(language, recalls[language], context)
        (self.out / CHOICES).write_text(json.dumps(choices, indent=1) + "\n", encoding="utf-8")
        return ChosenIdentifiers(recall=recalls, chosen=choices)

    def _sample(self, context: Context) -> dict[str, list[str]]:
        """Shuffled, and with no line twice, so that recall is measured on unseen lines."""
        rng, pool = random.Random(self.seed), defaultdict(list)
        emptied: dict[str, str] = {}
        for source in self.bitext:
            cleaner = Cleaner(partial(self._filters, source.languages))
            segments = islice(source.read(context.scratch), _SEGMENTS_READ_OF_A_SOURCE)
            account = Account()
            rows = list(cleaner.clean(segments, account))
            if not rows:
                emptied |= dict.fromkeys(source.languages, f"{source.name}: {account}")
            for row in rng.sample(rows, min(len(rows), _LINES_PER_LANGUAGE)):
                for language, line in zip(source.languages, row, strict=True):
                    pool[language].append(line)
        for language, loss in emptied.items():
            if language not in pool:
                raise UserError(f"{loss}; check its sides and columns, or loosen `filters`")
        distinct = {language: list(dict.fromkeys(pool[language])) for language in sorted(pool)}
        return {
            language: rng.sample(lines, min(len(lines), _LINES_PER_LANGUAGE))
            for language, lines in distinct.items()
        }

    def _filters(self, languages: list[str]) -> list[Filter]:
        keys = chain.from_iterable(map(read_lines, self.held_out))
        return rules.training_filters(self.filters, languages, keys)

    def _accepted(self, language: str) -> list[str]:
        return [language, *self.accept.get(language, [])]

    def _recall(
        self, identifier: LanguageIdentifier, labels: set[str], lines: list[str]
    ) -> float | None:
        tested = [line for line in lines if has_words(line, self.min_words)]
        return fmean(identifier.identify(line) in labels for line in tested) if tested else None

    def _choose(
        self, language: str, recalls: dict[str, float | None], context: Context
    ) -> str | None:
        wanted = self.wanted[language]
        measured = {name: recall for name, recall in recalls.items() if recall is not None}
        standings = ", ".join(f"{name} {recall:.1%}" for name, recall in measured.items())
        summary = f"recall on its bitext: {standings or 'too few long lines to measure'}"
        if wanted != "auto":
            if wanted not in recalls:
                raise UserError(
                    f"{wanted} does not know {language}; choose another in language_id.languages, "
                    "or list its code for the language in language_id.accept"
                )
            chosen: str = wanted
        elif max(measured.values(), default=0) < _LEAST_USEFUL_RECALL:
            context.events.warn(f"{language} is not filtered by language ({summary})")
            return None
        else:
            margins = {} if self.given_model else {"fasttext": _MARGIN_FOR_TRAINED}
            chosen = max(measured, key=lambda name: measured[name] - margins.get(name, 0))
        context.events.note(f"{language}: {chosen} ({summary})")
        return chosen


def _candidates(wanted: Identifier) -> list[str]:
    return ["cld2", "fasttext"] if wanted == "auto" else [wanted]
