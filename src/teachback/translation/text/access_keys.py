"""An access key, as in &Open or E_xit, is taken out of its word and put in the translation."""

from typing import NamedTuple

import regex

from teachback.translation.characters import Ranks
from teachback.translation.text.spans import ARGUMENT, SPELT_WORD, WORD, outside_spans

_LONGEST_LABEL = 100
_SHORT = 3  # letters. Two longer halves are two words: file_name, rock&roll.
# Windows and Qt have &, GTK has _ and LibreOffice has ~. AT&T and Q&A have no key.
_MARKED_WORD = regex.compile(
    rf"(?<![\w&~/{WORD}{ARGUMENT}])"
    r"(?|()([&_~])(\p{LC}\p{M}*+\p{L}[\p{L}\p{M}]*+)"
    r"|(\p{LC}[\p{Ll}\p{M}]*+)([&_~])(\p{Ll}[\p{Ll}\p{M}]*+))(?![\w&~])"
)


class AccessKey(NamedTuple):
    mark: str
    word: str
    place: int  # of its letter in the word

    def put_in(self, text: str) -> str:
        """Before the same letter if the translation has it, and else before the first."""
        letter = regex.escape(self.word[self.place])
        if same := regex.search(rf"\b{self.word}\b", text):
            at = same.start() + self.place
        elif found := regex.search(rf"(?i)\b{letter}", text) or regex.search(f"(?i){letter}", text):
            at = found.start()
        elif (first := SPELT_WORD.search(text)) and first[0].lower() != first[0].upper():
            at = first.start()
        else:  # as Chinese and Japanese menus do
            return f"{text}({self.mark}{self.word[self.place].upper()})" if text else text
        return text[:at] + self.mark + text[at:]


def take_access_key(line: str, ranks: Ranks) -> tuple[str, AccessKey | None]:
    """A label is short, and has its mark once."""
    if len(line) <= _LONGEST_LABEL and _MARKED_WORD.search(line):
        words = outside_spans(line)
        for match in _MARKED_WORD.finditer(words):
            left, mark, right = match.groups()
            if words.count(mark) == 1 and _is_one_word(left, mark, right, ranks):
                at = match.start(2)
                return line[:at] + line[at + 1 :], AccessKey(mark, left + right, len(left))
    return line, None


def _is_one_word(left: str, mark: str, right: str, ranks: Ranks) -> bool:
    if (left + right)[0].isupper():
        return True
    if mark == "~":  # in lower case, it is more often an orthography's tilde
        return False
    is_known_whole = len(ranks(left + right)) < len(ranks(left)) + len(ranks(right))
    return not left or (min(len(left), len(right)) <= _SHORT and is_known_whole)
