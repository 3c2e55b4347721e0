"""HTML, whole or a fragment. Its tags stay as they were written."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from html.parser import HTMLParser
from itertools import pairwise
from typing import NamedTuple

import webencodings

from teachback.errors import UserError
from teachback.formats.original import Original
from teachback.formats.pieces import LETTER, Contents, Piece, Slot, Splices, left, passage_of
from teachback.formats.plain import head_of
from teachback.formats.word_direction import is_right_to_left
from teachback.translation.text.spans import ARGUMENT, TAG

_Attributes = Sequence[tuple[str, str | None]]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CODE = _names("code kbd math pre samp script style textarea var xmp")
# Any other element ends a sentence, so no words move into or out of <del>.
_INLINE = _names(
    "a abbr b bdi bdo big cite code data dfn em font i img input ins kbd mark math q samp small "
    "span strong sub sup time tt u var wbr"
)
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
# What a start tag closes, where HTML lets the end tag be left out.
_CLOSES = {
    **dict.fromkeys(_names("blockquote div dl h1 h2 h3 h4 h5 h6 ol p pre section table ul"), "p"),
    **{"li": "p li", "dd": "p dd dt", "dt": "p dd dt", "option": "option"},
    **{"td": "p td th", "th": "p td th", "tr": "p td th tr"},
}
_SHOWN_ATTRIBUTES = _names("abbr alt aria-description aria-label label placeholder title")
_ATTRIBUTE = re.compile(r"""[\s/]*+([^\s/>=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through")
_SPACES = re.compile(r"[ \t\r\n\f]+")
_CHARSET = re.compile(
    r"""(?:<meta\s[^<>]*?charset|\A<\?xml\s[^<>]*?encoding)\s*+=\s*+["']?([\w:.-]++)""", re.I
)


class _Token(NamedTuple):
    start: int
    kind: str  # text, start, empty, end or other
    name: str
    attributes: dict[str, str | None]


def read_html(text: str) -> Contents:
    splices = Splices(text)
    return Contents(list(html_pieces(splices)), lambda: splices.applied().encode())


def read_page(original: Original) -> Contents:
    """A file, which also says what its encoding and its language are."""
    label = _CHARSET.search(head_of(original.path).decode("latin-1"))
    declared = label and webencodings.lookup(label[1])  # to a browser, latin1 is cp1252
    is_believed = declared and not declared.name.startswith("utf-16")  # its label was legible
    splices = Splices(original.text(declared.codec_info.name if declared and is_believed else None))
    try:
        pieces = list(html_pieces(splices))
    except UserError as error:
        raise original.damaged(error) from None

    def saved() -> bytes:
        return original.encoded(_relabelled(splices.applied(), original))

    return Contents(pieces, saved)


def _relabelled(page: str, original: Original) -> str:
    splices, tokens = Splices(page), _Tokeniser().tokens(page)
    tags = [(x, after.start) for x, after in pairwise(tokens) if x.kind != "text"]
    labels = [found for x, end in tags if (found := _CHARSET.match(page, x.start, end))]
    for label in labels:
        if label[1].lower() != "utf-8":
            splices.replace(*label.span(1), "utf-8")
    first = {tag.name: (tag, end) for tag, end in reversed(tags) if tag.kind == "start"}
    if "head" in first and not labels and not page.isascii():
        splices.replace(end := first["head"][1], end, '<meta charset="utf-8">')
    was, now = map(is_right_to_left, original.direction.languages)
    language = original.direction.target.replace("_", "-")
    for tag, end in (first[name] for name in ("html", "body") if name in first):
        said = {"lang": language, "xml:lang": language}
        said |= {"dir": "rtl" if now else "ltr"} if was != now else {}
        for found in _ATTRIBUTE.finditer(page, tag.start + 1 + len(tag.name), end):
            if found[2] and (value := said.get(found[1].lower())):
                splices.replace(*found.span(2), f'"{value}"')
        missing = [x for x in ("lang", "dir") if x in said and x not in tag.attributes]
        if tag.name == "html":
            splices.replace(end - 1, end - 1, "".join(f' {x}="{said[x]}"' for x in missing))
    return splices.applied()


def html_pieces(splices: Splices, line: int = 1) -> Iterator[Piece]:
    """`line` is that of the text's start."""
    elements, slots, mark, shown, began = _OpenElements(), list[Slot](), TAG, "", ""
    for token, following in pairwise(_Tokeniser().tokens(splices.text)):
        start, end, place = token.start, following.start, f"line {line}"
        line += splices.text.count("\n", start, end)
        if token.kind != "text":
            is_wanted, ends_a_sentence = elements.take(token)
            yield from _attributes(splices, token, end, place) if is_wanted else ()
            mark = ARGUMENT if token.name in ("img", "input") else mark
        elif elements.are_translated:
            began = began if slots else place
            slots.append(_slot(splices, start, end, mark)._replace(shown=shown))
            mark, shown, ends_a_sentence = TAG, "", False
        else:
            yield from left(splices.text[start:end], place, "code, or marked not to translate")
            shown += _SPACES.sub(" ", html.unescape(splices.text[start:end]))
            mark, ends_a_sentence = ARGUMENT, False
        if ends_a_sentence or end == len(splices.text):
            if any(LETTER.search(slot.text) for slot in slots):
                yield passage_of(slots, began, shown_after=shown)
            slots, shown = [], ""


def _slot(splices: Splices, start: int, end: int, mark: str) -> Slot:
    """A line break is a space. Those at its ends are the page's indentation, and stay."""
    written = splices.text[start:end]
    text = _SPACES.sub(" ", html.unescape(written))

    def put(translation: str) -> None:
        before, after = written[: -len(written.lstrip())], written[len(written.rstrip()) :]
        new = html.escape(translation, quote=False)
        new = (before or " ") + new[1:] if new.startswith(" ") else new
        new = new[:-1] + (after or " ") if translation[1:].endswith(" ") else new
        splices.replace(start, end, written if translation == text else new)

    return Slot(mark, text, put)


def _attributes(splices: Splices, tag: _Token, end: int, place: str) -> Iterator[Piece]:
    def put(found: re.Match[str], text: str, translation: str) -> None:
        new = found[2] if translation == text else f'"{html.escape(translation)}"'
        splices.replace(*found.span(2), new)

    shown = set(_SHOWN_ATTRIBUTES)
    if tag.name == "input" and tag.attributes.get("type") in ("button", "reset", "submit"):
        shown.add("value")
    if tag.name == "meta" and tag.attributes.get("name") in ("description", "keywords"):
        shown.add("content")
    for found in _ATTRIBUTE.finditer(splices.text, tag.start + 1 + len(tag.name), end):
        name = found[1].lower()
        if name in shown and found[2] and LETTER.search(text := tag.attributes.get(name) or ""):
            yield passage_of([Slot("", text, partial(put, found, text))], place)


class _OpenElements:
    def __init__(self) -> None:
        self._stack = [("", True, True)]  # a name, and whether its text is translated, and inline
        self._counts = Counter[str]()

    @property
    def are_translated(self) -> bool:
        return self._stack[-1][1]

    def take(self, token: _Token) -> tuple[bool, bool]:
        """Whether its attributes are to be translated, and whether it ends a sentence."""
        name, attributes = token.name, token.attributes
        if token.kind in ("end", "other"):
            are_inline = name in _INLINE or token.kind == "other"
            while self._counts[name]:
                closed, is_inline = self._close()
                are_inline &= is_inline
                if closed == name:
                    break
            return False, not are_inline
        while self._stack[-1][0] in _CLOSES.get(name, "").split():
            self._close()
        said = (attributes.get("translate", "inherit") or "yes").lower()
        if "notranslate" in (attributes.get("class") or "").split():
            said = "no"
        is_wanted = {"yes": True, "no": False}.get(said, self.are_translated)
        is_hidden = "hidden" in attributes or _HIDING.search(attributes.get("style") or "")
        is_inline = name in _INLINE and not is_hidden
        if token.kind == "start" and name not in _VOID:
            self._stack.append((name, is_wanted and name not in _CODE, is_inline))
            self._counts[name] += 1
        return is_wanted, not is_inline

    def _close(self) -> tuple[str, bool]:
        name, _, is_inline = self._stack.pop()
        self._counts[name] -= 1
        return name, is_inline


class _Tokeniser(HTMLParser):
    def tokens(self, text: str) -> list[_Token]:
        """The last only says where the text ends."""
        self._lines = [0, *(each.end() for each in re.finditer("\n", text))]
        self._tokens: list[_Token] = []
        try:
            self.feed(text)
        except AssertionError:  # its way of refusing <![x
            raise UserError(f"the HTML is malformed in line {self.getpos()[0]}") from None
        if self.rawdata:  # an unfinished tag is not read on, which would take quadratic time
            self._add("other" if re.match("<[A-Za-z/!?]", self.rawdata) else "text")
        return [*self._tokens, _Token(len(text), "other", "", {})]

    def _add(self, kind: str, name: str = "", attributes: _Attributes = ()) -> None:
        line, column = self.getpos()
        if kind != "text" or not self._tokens or self._tokens[-1].kind != "text":
            self._tokens.append(
                _Token(self._lines[line - 1] + column, kind, name, dict(attributes))
            )

    def handle_starttag(self, tag: str, attrs: _Attributes) -> None:
        self._add("start", tag, attrs)

    def handle_startendtag(self, tag: str, attrs: _Attributes) -> None:
        self._add("empty", tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def _handle_other(self, _: str) -> None:
        self._add("other")

    handle_comment = handle_decl = handle_pi = unknown_decl = _handle_other  # type: ignore[assignment]
