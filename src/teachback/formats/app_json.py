"""An app's strings in JSON, for i18next, vue-i18n, FormatJS, Flutter or a browser's extension.

Only string values change. Writing the file anew would change its numbers, escapes and spacing.
"""

import json
import re
from collections.abc import Iterator
from functools import partial

from teachback.formats.original import Original
from teachback.formats.pieces import LETTER, Contents, Left, Passage, Piece, Splices, hiding
from teachback.translation.text.spans import ARGUMENT, BREAK, MARK

_Path = tuple[str | int, ...]

_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|[\[\]{},]')
_MESSAGE_KEYS = {"message", "defaultMessage"}
_BESIDE_A_MESSAGE = {"description", "placeholders", "id"}
_LOCALE = ("@@locale",)
# A key, a file, an address or a colour.
_NO_LANGUAGE = re.compile(
    r"[a-z\d]++(?:[_./][\w-]++)++|[a-z]++[A-Z]\w*+|(?:[a-z]++://|\.{0,2}/)\S++|#[\da-fA-F]{3,8}",
    re.ASCII,
)
# Other messages that it takes in, and an extension's arguments. The translator knows the rest.
_REFERENCE = r"\$t\([^()]*+\)|@(?:\.[a-z]++)?:(?:[\w-]++(?:\.[\w-]++)*+|\([^()]*+\))|\$\w++\$"
_NOT_TEXT = re.compile(rf"(?P<between_plurals>\|)|{_REFERENCE}")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json(original: Original) -> Contents:
    splices = Splices(text := original.text())
    try:
        whole = json.loads(text, parse_int=float)  # int() refuses a very long number
    except (ValueError, RecursionError) as error:
        raise original.damaged(error) from None
    entries = list(whole.values()) if isinstance(whole, dict) else [whole]
    has_messages = isinstance(whole, dict) and all(map(_is_message, entries))
    pieces: list[Piece] = []
    for path, string in _values(text):
        value, place = json.loads(string[1]), ".".join(map(str, path)) or "its one string"
        put = partial(_put, splices, string, value)
        if path == _LOCALE:
            put(original.direction.target)
        elif not LETTER.search(value):
            continue
        elif _is_note(path, has_messages):
            pieces.append(Left(value, place, "a note for translators"))
        elif _NO_LANGUAGE.fullmatch(value):
            pieces.append(Left(value, place, "a key, a file or an address"))
        elif MARK.search(value) or _SURROGATE.search(value):
            pieces.append(Left(ascii(value), place, "has Unicode noncharacters"))
        else:
            found = _NOT_TEXT.finditer(value)
            spans = [(*x.span(), BREAK if x["between_plurals"] else ARGUMENT) for x in found]
            pieces.append(hiding(spans, Passage(value, place, put, reserved="{}|")))
    return Contents(pieces, lambda: original.encoded(splices.applied()))


def _values(text: str) -> Iterator[tuple[_Path, re.Match[str]]]:
    """The strings of valid JSON that are no keys."""
    path: list[str | int] = []
    for token in _TOKEN.finditer(text):
        if token[2]:
            path[-1] = _SURROGATE.sub("\ufffd", json.loads(token[1]))
        elif token[1]:
            yield tuple(path), token
        elif token[0] in "[{":
            path.append(0)
        elif token[0] in "]}":
            path.pop()
        elif isinstance(path[-1], int):
            path[-1] += 1


def _is_message(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    return bool(entry.keys() & _MESSAGE_KEYS) and entry.keys() <= _MESSAGE_KEYS | _BESIDE_A_MESSAGE


def _is_note(path: _Path, has_messages: bool) -> bool:
    if has_messages:
        return path[1] not in _MESSAGE_KEYS
    return bool(path) and str(path[0]).startswith(("@", "$schema", "_comment"))


def _put(splices: Splices, string: re.Match[str], value: str, new: str) -> None:
    splices.replace(
        *string.span(1), string[1] if new == value else json.dumps(new, ensure_ascii=False)
    )
