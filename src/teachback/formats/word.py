"""Word's .docx: its body, notes, headers, text boxes, SmartArt, charts and form controls."""

import re
from collections.abc import Iterator
from functools import partial

from teachback.formats.office_zip import OfficeZip
from teachback.formats.original import Original
from teachback.formats.pieces import LETTER, Contents, Left, Passage, Piece, left
from teachback.formats.word_direction import is_right_to_left, set_direction
from teachback.formats.word_paragraphs import Styles, paragraph_pieces
from teachback.formats.xml_tree import Element, allowed, name_of

PICTURE = ("description of a picture", {"title", "descr"})
_STYLES = "word/styles.xml"
# Text that is shown from an attribute: by element, what a user calls it and the attributes.
_IN_ATTRIBUTES = {
    "listItem": ("choice", {"displayText"}),
    "listEntry": ("choice", {"val"}),
    "textpath": ("WordArt", {"string"}),
    "docPr": PICTURE,
    "hyperlink": ("tip of a link", {"tooltip"}),
    "lvlText": ("label of a list", {"val"}),
}


def read_docx(original: Original) -> Contents:
    package = OfficeZip(original)
    names = sorted(x for x in package.parts if re.fullmatch(r"word/.*\.xml", x))
    if not any(name.startswith("word/document") for name in names):
        raise original.damaged("it has no word/document.xml")
    styles = Styles(package.root(_STYLES) if _STYLES in names else None)
    pieces: list[Piece] = []
    for name in names:
        part = name.removeprefix("word/").removesuffix(".xml")
        for number, paragraph in enumerate(package.root(name).iter("{*}p"), 1):
            pieces += paragraph_pieces(paragraph, styles, f"{part}, paragraph {number}")
        pieces += outside_paragraphs(package.root(name), part, _IN_ATTRIBUTES)
    return Contents(pieces, partial(saved_in_direction, package, names, original))


def saved_in_direction(package: OfficeZip, names: list[str], original: Original) -> bytes:
    was, now = map(is_right_to_left, original.direction.languages)
    for name in names if was != now else []:
        set_direction(package.root(name), now)
    return package.saved()


def outside_paragraphs(
    root: Element, part: str, in_attributes: dict[str, tuple[str, set[str]]]
) -> Iterator[Piece]:
    def put(element: Element, key: str, text: str) -> None:
        element.set(key, allowed(text))

    for element in root.iter(*(f"{{*}}{name}" for name in in_attributes)):
        kind, keys = in_attributes[name_of(element)]
        for key, text in element.items():
            is_bullet = name_of(element) == "lvlText" and len(text) == 1  # as o is
            if key.rpartition("}")[2] in keys and LETTER.search(text) and not is_bullet:
                yield Passage(text, f"{part}, {kind}", partial(put, element, key))
    for value in root.iterfind(".//{*}strCache//{*}v"):
        yield from left(value.text or "", part, "a chart's data")
    for element in root.iter("{*}altChunk", "{*}OLEObject", "{*}oleObj"):
        yield Left(name_of(element), part, "an embedded file")
