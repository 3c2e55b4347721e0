"""Streams the elements of an XML file. Nothing outside the file is ever loaded."""

import re
import sys
from collections.abc import Collection, Iterator
from typing import TypeAlias

from lxml import etree

from teachback.corpus.readers.documents import Document
from teachback.errors import UserError

Element: TypeAlias = etree._Element
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

# A declaration that could be read is not in UTF-16 or UTF-32, whatever it says.
_DECLARED = re.compile(
    r"""<\?xml\s[^>]*\bencoding\s*=\s*["'](?!utf-?(?:16|32)|ucs|unicode)([\w.-]+)""", re.I
)
# What XML forbids, and translators' tools write all the same.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCES = re.compile(r"(?:&#(?:x[0-9a-fA-F]{1,6}|[0-9]{1,7});)+")
_CHARACTERS_AT_ONCE = 1 << 15


def elements(document: Document, names: Collection[str], encoding: str | None) -> Iterator[Element]:
    """Each is whole when it is yielded, and freed afterwards. libxml2 limits nesting to 256."""
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{name}" for name in names],
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )

    def ended() -> Iterator[Element]:
        for text in _allowed_text(document, encoding):
            parser.feed(text.encode())
            yield from (element for _, element in parser.read_events())
        parser.close()
        yield from (element for _, element in parser.read_events())

    try:
        for position, element in enumerate(ended()):
            if position == 0:
                _refuse_entities(element, document)
            yield element
            _free(element)
    except etree.XMLSyntaxError as error:
        raise _explain(error, document) from None


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _allowed_text(document: Document, encoding: str | None) -> Iterator[str]:
    """With a space for each forbidden character, as every other format has for them."""
    declared, waiting = _DECLARED.match(document.opening_text()), ""
    for block in document.text(encoding, declared[1] if declared else None):
        for start in range(0, len(block), _CHARACTERS_AT_ONCE):
            text = waiting + block[start : start + _CHARACTERS_AT_ONCE]
            # Cut after a tag, where no reference to a character can be under way.
            cut = text.rfind(">") + 1 or (len(text) if len(text) > _CHARACTERS_AT_ONCE else 0)
            yield _allowed(text[:cut])
            waiting = text[cut:]
    yield _allowed(waiting)


def _allowed(text: str) -> str:
    return _FORBIDDEN.sub(" ", _REFERENCES.sub(_allowed_references, text))


def _allowed_references(run: re.Match[str]) -> str:
    """Java and .NET write an emoji as two, one for each of its halves in UTF-16."""
    numbers = run[0].replace("&#", "").split(";")[:-1]
    codes = (int(each[1:], 16) if each[0] == "x" else int(each) for each in numbers)
    text = "".join(chr(code) if code <= sys.maxunicode else "\0" for code in codes)
    if not _FORBIDDEN.search(text):
        return run[0]
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return "".join(f"&#{ord(each)};" for each in _FORBIDDEN.sub(" ", text))


def _free(element: Element) -> None:
    element.clear(keep_tail=True)
    node = element
    while (parent := node.getparent()) is not None:
        while node.getprevious() is not None:
            del parent[0]
        node = parent


def _refuse_entities(element: Element, document: Document) -> None:
    declarations = element.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise _declares_entities(document)


def _declares_entities(document: Document) -> UserError:
    return UserError(
        f"{document.name} declares its own XML entities, which are not expanded; "
        "write them out with `xmllint --noent --dropdtd`, if you trust the file"
    )


def _explain(error: etree.XMLSyntaxError, document: Document) -> UserError:
    if "amplification" in error.msg or "entity reference loop" in error.msg:
        return _declares_entities(document)
    if "Excessive depth" in error.msg:
        return UserError(f"{document.name} nests elements over 256 deep, which no corpus does")
    return UserError(f"{document.name} is cut short or not well-formed XML: {error.msg}")
