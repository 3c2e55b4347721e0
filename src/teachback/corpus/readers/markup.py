"""Streams the elements of an XML file. Nothing outside the file is ever loaded."""

import html
from collections.abc import Collection, Iterator
from typing import TypeAlias

from lxml import etree

from teachback.corpus.readers.documents import Document
from teachback.errors import UserError

Element: TypeAlias = etree._Element
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

# Inline elements that hold the original document's formatting codes, and no text.
_CODES = {"bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec", "sm", "em"}
_PLACEHOLDERS = {"ph", "x", "cp"}
_GAP = "\0"


def elements(document: Document, names: Collection[str]) -> Iterator[Element]:
    """Each is whole when it is yielded, and freed afterwards. libxml2 limits nesting to 256."""
    with document.open() as file:
        parser = etree.iterparse(
            file,
            tag=[f"{{*}}{name}" for name in names],
            resolve_entities=False,
            load_dtd=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            for position, (_, element) in enumerate(parser):
                if position == 0:
                    _refuse_entities(element, document)
                yield element
                _free(element)
        except etree.XMLSyntaxError as error:
            raise _explain(error, document) from None


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def text_of(element: Element | None) -> str:
    """Without inline tags. A placeholder, such as a line break, still parts two words."""
    if element is None:
        return ""
    if not len(element):
        return element.text or ""
    text, *rest = "".join(_pieces(element)).split(_GAP)
    for piece in rest:
        text += f" {piece}" if text and piece[:1].isalnum() else piece
    return text


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if isinstance(child, etree._Entity):  # from a DTD that we do not load, such as &nbsp;
            yield html.unescape(child.text or "")
        elif name_of(child) in _PLACEHOLDERS:
            yield _GAP
        elif name_of(child) not in _CODES:
            yield from _pieces(child)
        yield child.tail or ""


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
