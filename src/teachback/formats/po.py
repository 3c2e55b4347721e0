"""gettext's PO files and their templates. Only empty translations, flags and the header change.

Libraries for PO write every entry anew, and with it any escape that they do not know.
"""

import gettext
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import regex
from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from teachback.errors import UserError
from teachback.formats.original import Original
from teachback.formats.pieces import (
    ALREADY_TRANSLATED,
    Contents,
    Left,
    Passage,
    Piece,
    Splices,
    hiding,
)
from teachback.formats.plain import head_of
from teachback.translation.text.placeholders import placeholders
from teachback.translation.text.spans import ARGUMENT, TAG, mask

_Entry = Any  # a match of _ENTRY

_ESCAPES = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_ESCAPE = r"""\\(?:([0-3]?[0-7]{1,2})|x([0-9a-fA-F]{1,2})|([abfnrtv"\\'?]))"""
_STRING = rf'"(?:[^"\\\r\n]|{_ESCAPE})*+"'
_STRINGS = rf"{_STRING}(?:\s*+{_STRING})*+"
_COMMENTS = r"(?:\s*+#[^\r\n]*+)*+\s*+"
_ENTRY = regex.compile(
    # Comments down to the last #~ are those of obsolete entries.
    r"(?:(?:\s*+#(?!~)[^\r\n]*+)*+\s*+#~[^\r\n]*+)*+"
    r"(?:\s*+(?:#,(?<flags>[^\r\n]*+)|(?<previous>#\|)[^\r\n]*+|#[^\r\n]*+))*+\s*+"
    rf"(?<body>(?:msgctxt\s*+(?<context>{_STRINGS})\s*+)?msgid\s*+(?<id>{_STRINGS})\s*+"
    rf"(?:msgstr\s*+(?<form>{_STRINGS})|msgid_plural\s*+(?<plural>{_STRINGS})"
    rf"(?:\s*+msgstr\s*+\[\s*+\d++\s*+\]\s*+(?<form>{_STRINGS}))++))"
)
_CHARSET = re.compile(rb"Content-Type:[^\r\n]*charset=(?!CHARSET)([\w-]+)")
_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
# A terminal's colours and bell, and bytes that are no characters.
_CONTROL = r"\x1b\[[\d;]*+[A-Za-z]|[\0-\x08\v\f\x0e-\x1f\x7f\udc80-\udcff]"


class _Plurals(NamedTuple):
    forms: int
    of_one: int  # the form that n=1 takes
    is_shared: bool  # whether larger numbers take it too, as 21 does in Russian


def read_po(original: Original) -> Contents:
    declared = _CHARSET.search(head_of(original.path))
    catalogue = _Catalogue(original, original.text(declared[1].decode() if declared else None))
    return Contents(list(catalogue.pieces()), catalogue.saved)


class _Catalogue:
    def __init__(self, original: Original, text: str) -> None:
        self._splices, self._original = Splices(text), original
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._new_header = ""  # if it has none
        self._forms: dict[int, list[str]] = {}  # as written, by where their entry is

    def saved(self) -> bytes:
        return (self._new_header + self._splices.applied()).encode()

    def pieces(self) -> Iterator[Piece]:
        entries = list(self._entries())
        header = next((x for _, x in entries if not (_text(x["id"]) or x["context"])), None)
        fields = re.findall(r"(?m)^([\w-]+):(.*)", _text(header["form"]) if header else "")
        said = {name: value.strip() for name, value in fields}
        is_template = self._original.is_template(said.get("Language", "").partition("@")[0])
        wanted = {"Content-Type": "text/plain; charset=UTF-8"}
        if is_template or not said.get("Language"):
            wanted["Language"] = self._original.direction.target
        rule = "" if is_template else said.get("Plural-Forms", "")
        if not _RULE.search(rule) and (rule or any(x["plural"] for _, x in entries)):
            rule = wanted["Plural-Forms"] = self._usual_rule()
        self._update(
            header, {k: v for k, v in wanted.items() if said.get(k, "").lower() != v.lower()}
        )
        plurals = self._plurals(rule)
        for line, entry in entries:
            if entry is not header:
                yield from self._messages(entry, f"line {line}", plurals, is_template)

    def _entries(self) -> Iterator[tuple[int, _Entry]]:
        text, done, line = self._splices.text, 0, 1
        while entry := _ENTRY.match(text, done):
            yield line + text.count("\n", done, entry.start("body")), entry
            done, line = entry.end(), line + entry[0].count("\n")
        if (end := regex.match(_COMMENTS, text, pos=done).end()) < len(text):
            line += text.count("\n", done, end)
            raise self._original.damaged(f"line {line} begins no whole entry")

    def _messages(
        self, entry: _Entry, place: str, plurals: _Plurals, is_template: bool
    ) -> Iterator[Piece]:
        flags = ",".join(entry.captures("flags"))
        formats = re.findall(r"(?:^|,)\s*+(?:possible-)?(?!no-)([\w+-]+)-format", flags)
        singular, written = _text(entry["id"]), entry.captures("form")
        sources = [singular]  # of each form
        if entry["plural"]:
            if not plurals.forms:
                raise UserError(
                    f"{self._original.path} has plurals, and CLDR has no rule for "
                    f"{self._original.direction.target}; add a Plural-Forms line to its header"
                )
            sources = [plural := _text(entry["plural"])] * plurals.forms
            # "One file" cannot stand for 21 files.
            is_alike = _placeholders(singular, formats) == _placeholders(plural, formats)
            if plurals.forms > 1 and (is_alike or not plurals.is_shared):
                sources[plurals.of_one] = singular
        elif is_template:  # whose ids may be keys, with the source text for a translation
            sources = [_text(written[0]) or singular]
        written = ([] if is_template else written) + ['""'] * len(sources)
        self._forms[entry.start()] = forms = written[: len(sources)]
        if all(map(_text, entry.captures("form"))) and not is_template:
            yield from (Left(each, place, ALREADY_TRANSLATED) for each in dict.fromkeys(sources))
            return
        for source in dict.fromkeys(sources):
            if empty := [n for n, x in enumerate(sources) if x == source and not _text(forms[n])]:
                yield _passage(source, place, formats, partial(self._put, entry, empty))
            else:
                yield Left(source, place, ALREADY_TRANSLATED)

    def _put(self, entry: _Entry, numbers: list[int], text: str) -> None:
        forms = self._forms[entry.start()]
        for number in numbers:
            forms[number] = self._quoted(text)
        later = (f"{self._newline}msgstr[{n}] {form}" for n, form in enumerate(forms) if n)
        self._splices.replace(entry.starts("form")[0], entry.end(), forms[0] + "".join(later))
        # gettext's word for "not yet checked"
        if entry["flags"] is None:
            start = (entry.starts("previous") or entry.starts("body"))[0]
            self._splices.replace(start, start, f"#, fuzzy{self._newline}")
        elif "fuzzy" not in entry["flags"]:
            self._splices.replace(entry.start("flags"), entry.start("flags"), " fuzzy,")

    def _update(self, header: _Entry | None, fields: dict[str, str]) -> None:
        text = _text(header["form"]) if header else ""
        for name, value in fields.items():
            text, found = re.subn(rf"(?m)^{name}:.*\n?", f"{name}: {value}\n" * bool(value), text)
            if value and not found:
                text = f"{text.rstrip()}\n{name}: {value}\n".lstrip()
        if not header:
            lines = ['msgid ""', f"msgstr {self._quoted(text)}", "", ""]
            self._new_header = self._newline.join(lines)
        elif fields:
            self._splices.replace(header.start("form"), header.end("form"), self._quoted(text))

    def _usual_rule(self) -> str:
        try:
            return get_plural(self._original.direction.target).plural_forms
        except (UnknownLocaleError, ValueError):
            return ""

    def _plurals(self, rule: str) -> _Plurals:
        if not (found := _RULE.search(rule)):
            return _Plurals(0, 0, False)
        try:
            of_one, *of_more = map(gettext.c2py(found[2]), range(1, 202))
        except (ValueError, SyntaxError, ZeroDivisionError):
            of_one = -1
        if not 0 <= of_one < int(found[1]):
            raise self._original.damaged("its Plural-Forms give no form for n=1")
        return _Plurals(int(found[1]), of_one, of_one in of_more)

    def _quoted(self, text: str) -> str:
        """With a line of its own for each of its lines, as gettext writes it."""
        named = {character: f"\\{name}" for name, character in _ESCAPES.items()}
        lines = [
            re.sub(
                r'["\\\0-\x1f\x7f\udc80-\udcff]',
                lambda x: named.get(x[0], f"\\{ord(x[0]) & 0xFF:03o}"),
                line,
            )
            for line in re.findall(r".*\n|.+", text)
        ]
        return self._newline.join(f'"{x}"' for x in (lines if len(lines) == 1 else ["", *lines]))


def _text(strings: str) -> str:
    def character(escape: re.Match[bytes]) -> bytes:
        if escape[3]:
            return _ESCAPES.get(name := escape[3].decode(), name).encode()
        return bytes([int(escape[1], 8) if escape[1] else int(escape[2], 16)])

    parts = (each[0][1:-1].encode() for each in regex.finditer(_STRING, strings))
    content = b"".join(re.sub(_ESCAPE.encode(), character, part) for part in parts)
    return content.decode(errors="surrogateescape")


def _placeholders(text: str, formats: list[str]) -> Counter[str]:
    return Counter(text[start:end] for each in formats for start, end in placeholders(text, each))


def _passage(text: str, place: str, formats: list[str], put: Callable[[str], None]) -> Passage:
    """Placeholders that the translator finds by itself are left to it: it knows which may move."""
    found = [(x.start(), x.end(), TAG) for x in regex.finditer(_CONTROL, text)]
    if _placeholders(text, formats) - Counter(mask(text, lambda _: True).spans):
        found += [(*span, ARGUMENT) for each in formats for span in placeholders(text, each)]
    return hiding(found, Passage(text, place, put, reserved="%{}" if formats else ""))
