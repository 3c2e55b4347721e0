"""Android's string resources: strings, arrays of them and plurals."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from lxml import etree

from teachback.errors import UserError
from teachback.formats.original import Original
from teachback.formats.pieces import Contents, Passage, Piece, Slot, hiding, left, passage_of
from teachback.formats.xml_tree import Element, allowed, name_of, parse, serialised_like
from teachback.translation.text.spans import ARGUMENT, BREAK, TAG

_NOT_TO_TRANSLATE = "marked not to translate"
_TOOLS_LOCALE = "{http://schemas.android.com/tools}locale"
_ESCAPES = {"n": "\n", "t": "\t"}
_SYNTAX = re.compile(r'(?:\\u[\da-fA-F]{4})++|\\(?s:.)|"|[ \t\r\n]++')
_TO_ESCAPE = re.compile(r"""[\\'"\n\t]|^[@?]|(?<= ) """)
_FORMAT = re.compile(r"%(?:\d++\$|<)?[-#+0,(]*+\d*+(?:\.\d++)?(?:[tT][a-zA-Z]|[bcdefgnosxBCEGSX])")
_JAVAS_OWN = re.compile("[,(<tT]")  # the translator knows the formats that C has too


class _Text(NamedTuple):
    """Of an element, or after one."""

    mark: str
    node: Element
    side: str  # text or tail


def read_android(original: Original) -> Contents:
    root = parse(content := original.path.read_bytes(), original)
    if name_of(root) != "resources":
        raise UserError(
            f"{original.name} is XML that begins with <{name_of(root)}>, not Android's strings; "
            "if it is XLIFF, name it .xlf, and otherwise extract its text"
        )
    if root.get(_TOOLS_LOCALE):
        root.set(_TOOLS_LOCALE, original.direction.target.replace("_", "-"))
    strings = root.xpath("string | item[@type='string'] | string-array/item | plurals/item")
    pieces = [piece for each in strings for piece in _pieces(each)]
    return Contents(pieces, lambda: serialised_like(root, content))


def _pieces(string: Element) -> Iterator[Piece]:
    name = string.get("name") or string.getparent().get("name")
    place, whole = f"{name}, line {string.sourceline}", str(string.xpath("string()")).strip()
    if string.xpath("ancestor-or-self::*[@translatable='false']"):
        yield from left(whole, place, _NOT_TO_TRANSLATE)
    elif not whole.startswith(("@", "?")):  # which names another resource
        for kept in string.iter("{*}g"):
            yield from left(_FORMAT.sub("", kept.xpath("string()")), place, _NOT_TO_TRANSLATE)
        yield _passage(string, place)


def _passage(string: Element, place: str) -> Piece:
    parts, new = list(_texts(string, "")), list[str]()
    written = [getattr(each.node, each.side) or "" for each in parts]
    written[0] = written[0].lstrip()
    written[-1] = written[-1].rstrip()
    texts = _unescaped(written)
    slots = [Slot(x.mark, text, new.append) for x, text in zip(parts, texts, strict=True)]
    is_formatted = string.get("formatted") != "false" and _FORMAT.search(" ".join(texts))
    if not isinstance(
        piece := passage_of(slots, place, reserved="%" * bool(is_formatted)), Passage
    ):
        return piece

    def put(passage: Passage, translation: str) -> None:
        if translation != passage.text:
            new.clear()
            passage.put(translation)
            _put(string, parts, new)

    formats = (x for x in _FORMAT.finditer(piece.text) if _JAVAS_OWN.search(x[0]) and is_formatted)
    return hiding([(*x.span(), ARGUMENT) for x in formats], piece._replace(put=partial(put, piece)))


def _texts(element: Element, mark: str) -> Iterator[_Text]:
    yield _Text(mark, element, "text")
    for child in element:
        if (name := name_of(child)) == "g" or child.tag is etree.Entity:
            edge = ARGUMENT
        else:
            edge = BREAK if name in ("br", "div", "li", "p", "ul") else TAG
            yield from _texts(child, edge) if name and (len(child) or child.text) else ()
        yield _Text(edge, child, "tail")


def _unescaped(written: list[str]) -> list[str]:
    """Outside double quotes, which are not shown, all white space is one space."""
    is_quoted = False

    def meaning(found: re.Match[str]) -> str:
        nonlocal is_quoted
        if (text := found[0]) == '"':
            is_quoted = not is_quoted
            return ""
        if text.startswith("\\u") and len(text) > 2:
            return bytes.fromhex(text.replace("\\u", "")).decode("utf-16-be", "replace")
        if text.startswith("\\"):
            return _ESCAPES.get(text[1], text[1])
        return text if is_quoted else " "

    return [_SYNTAX.sub(meaning, each) for each in written]


def _put(string: Element, parts: list[_Text], texts: list[str]) -> None:
    named = {" ": "u0020", **{character: name for name, character in _ESCAPES.items()}}
    texts = [_TO_ESCAPE.sub(lambda x: "\\" + named.get(x[0], x[0]), allowed(x)) for x in texts]
    texts[0] = re.sub("^ ", r"\\u0020", texts[0])
    texts[-1] = re.sub(" $", r"\\u0020", texts[-1])
    if not len(string) and b"<![CDATA[" in etree.tostring(string) and "]]>" not in texts[0]:
        string.text = etree.CDATA(texts[0])
        return
    for part, text in zip(parts, texts, strict=True):
        setattr(part.node, part.side, text or None)
