"""XML as a tree that keeps all that it does not understand. Nothing outside it is ever loaded."""

import re
from typing import Any

from lxml import etree

from teachback.formats.original import Original

Element = Any

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_PROLOG = re.compile(rb"(?:\xef\xbb\xbf)?(?:<\?xml\s[^>]*>)?\s*(?=<[^\0])")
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


def serialised_like(root: Element, content: bytes) -> bytes:
    """With the declaration and the line ends of the file that it was read from."""
    text = serialised(root) + b"\n"
    text = text.replace(b"\n", b"\r\n") if b"\r\n" in content else text
    if root.getroottree().docinfo.encoding.upper() == "UTF-8" and (own := _PROLOG.match(content)):
        return own[0] + text.partition(b"\n")[2]
    return text


def name_of(node: Element) -> str:
    """Without its namespace. A comment and an entity have none."""
    return node.tag.rpartition("}")[2] if isinstance(node.tag, str) else ""


def beside(element: Element, name: str) -> str:
    """A name in the namespace of `element`."""
    return str(element.tag).removesuffix(name_of(element)) + name


def allowed(text: str) -> str:
    """A model can write characters that XML forbids."""
    return _FORBIDDEN.sub(" ", text)
