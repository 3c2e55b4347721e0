"""XML as a tree that keeps all that it does not understand. Nothing outside it is ever loaded."""

import re
from typing import Any

from lxml import etree

from teachback.formats.original import Original

Element = Any

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_FORBIDDEN = re.compile("[\0-\x08\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse(content: bytes, original: Original) -> Element:
    try:
        return etree.fromstring(content, etree.XMLParser(resolve_entities=False, strip_cdata=False))
    except etree.XMLSyntaxError as error:
        raise original.damaged(" ".join(error.msg.split())) from None


def serialised(root: Element) -> bytes:
    tree = root.getroottree()
    standalone = ' standalone="yes"' if tree.docinfo.standalone else ""
    declaration = f'<?xml version="1.0" encoding="UTF-8"{standalone}?>\n'
    return declaration.encode() + bytes(etree.tostring(tree, encoding="UTF-8"))


def name_of(node: Element) -> str:
    """Without its namespace. A comment and an entity have none."""
    return node.tag.rpartition("}")[2] if isinstance(node.tag, str) else ""


def beside(element: Element, name: str) -> str:
    """A name in the namespace of `element`."""
    return str(element.tag).removesuffix(name_of(element)) + name


def allowed(text: str) -> str:
    """A model can write characters that XML forbids."""
    return _FORBIDDEN.sub(" ", text)
