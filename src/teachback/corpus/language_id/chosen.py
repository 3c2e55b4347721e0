"""The language identifiers that a workspace has chosen, as filters."""

import json
from pathlib import Path

from teachback.config.base import Settings
from teachback.corpus.filters.funnel import Filter
from teachback.corpus.language_id import identifiers
from teachback.corpus.language_id.names import means

CHOICES = "choices.json"
TRAINED_MODEL = "fasttext.bin"


def load_identifier(
    name: str, chosen: Path, given_model: Path | None
) -> identifiers.LanguageIdentifier:
    """Both paths are folders: the language-id stage's own, and an ingested fastText model's."""
    if name == "fasttext":
        model = next(given_model.iterdir()) if given_model else chosen / TRAINED_MODEL
        return identifiers.FastText(model)
    return identifiers.Polyglot() if name == "polyglot" else identifiers.Cld2()


def labels_for(identifier: identifiers.LanguageIdentifier, languages: list[str]) -> set[str]:
    """Its own codes for these languages, such as iw for he."""
    return {
        label for label in identifier.languages if any(means(label, each) for each in languages)
    }


class LanguageFilter(Settings):
    chosen: Path
    given_model: Path | None
    accept: dict[str, list[str]]
    min_words: int

    def filters(self, languages: list[str]) -> list[Filter]:
        choices = json.loads((self.chosen / CHOICES).read_bytes())
        found = []
        for side, language in enumerate(languages):
            if name := choices.get(language):
                identifier = load_identifier(name, self.chosen, self.given_model)
                accepted = labels_for(identifier, [language, *self.accept.get(language, [])])
                found.append(identifiers.wrong_language(identifier, side, accepted, self.min_words))
        return found
