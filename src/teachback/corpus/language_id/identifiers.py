"""Language identifiers: fastText, Polyglot, and Polyglot's engine CLD2 on its own."""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Protocol

import regex

from teachback.corpus.filters.funnel import Filter
from teachback.corpus.folder import Row, write_lines
from teachback.corpus.scripts import has_words
from teachback.errors import UserError

WRONG_LANGUAGE = "identified as "
_LABEL = "__label__"
# CLD2 raises on controls and noncharacters, and takes what follows "<" for markup.
_UNSAFE_FOR_CLD2 = regex.compile(r"[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}<]")
_UNSAFE_FOR_FASTTEXT = regex.compile(rf"[\p{{Cc}}\p{{Cs}}]|{_LABEL}")


class LanguageIdentifier(Protocol):
    @property
    def languages(self) -> Collection[str]: ...

    def identify(self, text: str) -> str: ...


class FastText:
    def __init__(self, model: Path) -> None:
        import fasttext

        try:
            self._model = fasttext.load_model(str(model))
        except ValueError:
            raise UserError(
                "language_id.fasttext_model is not a fastText model; give a .bin or .ftz file"
            ) from None
        self.languages = {label.removeprefix(_LABEL) for label in self._model.get_labels()}

    def identify(self, text: str) -> str:
        labels, _ = self._model.predict(_UNSAFE_FOR_FASTTEXT.sub(" ", text))
        return str(labels[0]).removeprefix(_LABEL) if labels else "un"


class Cld2:
    def __init__(self) -> None:
        import pycld2

        self._detect = pycld2.detect
        detected = set(pycld2.DETECTED_LANGUAGES)
        self.languages = {code for name, code in pycld2.LANGUAGES if name in detected}

    def identify(self, text: str) -> str:
        text = _UNSAFE_FOR_CLD2.sub(" ", text)
        is_reliable, _, guesses = self._detect(text)
        if not is_reliable:
            _, _, guesses = self._detect(text, bestEffort=True)
        return str(guesses[0][1])


class Polyglot:
    def __init__(self) -> None:
        from polyglot.detect import Detector

        logging.getLogger("polyglot").setLevel(logging.ERROR)  # it warns at each doubtful line
        self._detector = Detector
        self.languages = Cld2().languages

    def identify(self, text: str) -> str:
        return str(self._detector(_UNSAFE_FOR_CLD2.sub(" ", text), quiet=True).language.code)


def wrong_language(
    identifier: LanguageIdentifier, side: int, accepted: Collection[str], min_words: int
) -> Filter:
    """Shorter lines are exempt: identifiers guess on them."""

    def find_fault(row: Row) -> str | None:
        text = row[side]
        if not has_words(text, min_words):
            return None
        language = identifier.identify(text)
        return None if language in accepted else WRONG_LANGUAGE + language

    return find_fault


def train_fasttext(examples: Iterable[tuple[str, str]], out: Path, scratch: Path) -> None:
    """`examples` are (language, text), already shuffled: fastText reads them in order."""
    import fasttext

    labelled = scratch / "labelled.txt"
    lines = write_lines(
        labelled,
        (
            f"{_LABEL}{language} {_UNSAFE_FOR_FASTTEXT.sub(' ', text)}"
            for language, text in examples
        ),
    )
    model = fasttext.train_supervised(
        str(labelled),
        minn=2,
        maxn=4,
        dim=16,
        bucket=100_000,
        minCount=3,
        lr=0.5,
        epoch=max(5, min(100, 100_000 // lines)),
        thread=1,  # more threads race, and give another model every time
        verbose=0,
    )
    model.save_model(str(out))
