"""What a writing system means for counting words, comparing lengths and sizing a vocabulary."""

import re
from collections.abc import Iterable

import regex

from teachback.corpus.language_id.names import usual_scripts

# Scripts that put no spaces between words, with about how many characters make a word.
UNSPACED = {
    **dict.fromkeys(["Hani", "Yiii"], 2),
    **dict.fromkeys(["Hira", "Kana"], 3),
    **dict.fromkeys(["Thai", "Laoo", "Khmr", "Mymr", "Tibt", "Java", "Bali"], 5),
    **dict.fromkeys(["Lana", "Tale", "Talu", "Tavt"], 5),
}
# About how many different characters a corpus has, where that is far more than an alphabet's.
_CHARACTERS = {"Hani": 5000, "Hang": 2500, "Yiii": 1200, "Ethi": 400, "Vaii": 300, "Cans": 200}
# Runs of characters that each write a word or a syllable, by the letters that one stands for.
_DENSE = {
    3.0: "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af\ua000-\ua48f",  # Han, Yi
    2.3: "\uac00-\ud7a3",  # Hangul
    1.7: "\u3040-\u30ff\u1200-\u167f\ua500-\ua63f",  # kana, Ethiopic, Cherokee, Canadian, Vai
}
_DENSE_RUNS = {letters: re.compile(f"[{ranges}]+") for letters, ranges in _DENSE.items()}
_ANY_DENSE = re.compile(f"[{''.join(_DENSE.values())}]")

UNSPACED_CLASS = "".join(rf"\p{{Script={script}}}" for script in UNSPACED)
_UNSPACED_RUN = regex.compile("|".join(rf"(?P<{x}>\p{{Script={x}}}+)" for x in UNSPACED))
ANY_UNSPACED = regex.compile(f"[{UNSPACED_CLASS}]")
_LETTER = regex.compile(r"[\p{L}\p{M}]")


def length_in_letters(text: str) -> float:
    """About as long as the text would be in an alphabet, so that scripts can be compared."""
    if text.isascii() or not _ANY_DENSE.search(text):
        return len(text)
    return len(text) + sum(
        (letters - 1) * sum(map(len, runs.findall(text))) for letters, runs in _DENSE_RUNS.items()
    )


def has_words(text: str, count: int) -> bool:
    """At least so many. In a script without spaces, they are estimated from its characters."""
    if len(text.split(maxsplit=count)) >= count:
        return True
    runs = _UNSPACED_RUN.finditer(text)
    return bool(sum(len(run[0]) / UNSPACED[run.lastgroup] for run in runs) >= count)


def count_words(text: str) -> int:
    """As a translator's bill would. Without spaces, they are estimated from the characters."""
    runs = _UNSPACED_RUN.finditer(text)
    return max(len(text.split()), round(sum(len(x[0]) / UNSPACED[x.lastgroup] for x in runs)))


def is_unspaced(text: str) -> bool:
    """Whether most of its letters are in scripts without spaces."""
    return 2 * len(ANY_UNSPACED.findall(text)) > len(_LETTER.findall(text))


def pieces_for_characters(languages: Iterable[str]) -> int:
    """What a vocabulary needs on top of a size that was chosen for alphabets."""
    main_scripts = {scripts[0] for scripts in map(usual_scripts, languages) if scripts}
    return sum(_CHARACTERS.get(script, 0) for script in main_scripts)
