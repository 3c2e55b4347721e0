"""PowerPoint's .pptx: its slides, notes, comments, tables, SmartArt and charts."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from teachback.formats.office_zip import OfficeZip
from teachback.formats.original import Original
from teachback.formats.pieces import Contents, Passage, Piece
from teachback.formats.word import PICTURE, outside_paragraphs, saved_in_direction
from teachback.formats.word_paragraphs import Styles, paragraph_pieces
from teachback.formats.xml_tree import Element, allowed

_PRESENTATION = "ppt/presentation.xml"
_WITH_TEXT = re.compile(
    r"ppt/(?:slides|notesSlides|comments|charts|drawings|diagrams|slideLayouts|slideMasters"
    r"|notesMasters|handoutMasters)/[^/]+\.xml"
)
_IN_ATTRIBUTES = {"cNvPr": PICTURE, "hlinkClick": ("tip of a link", {"tooltip"})}


def read_pptx(original: Original) -> Contents:
    package = OfficeZip(original)
    places, pieces = _places(package), list[Piece]()
    for name, place in places.items():
        root = package.root(name)
        is_template = "Layouts/" in name or "Masters/" in name
        shown = [x for x in root.iter("{*}p") if not (is_template and _is_prompt(x))]
        for number, paragraph in enumerate(shown, 1):
            pieces += paragraph_pieces(paragraph, Styles(None), f"{place}, paragraph {number}")
        for comment in root.iterfind("{*}cm/{*}text"):  # as they were before 2020
            pieces.append(Passage(comment.text or "", place, partial(_put, comment)))
        pieces += outside_paragraphs(root, place, _IN_ATTRIBUTES)
    return Contents(pieces, partial(saved_in_direction, package, list(places), original))


def _places(package: OfficeZip) -> dict[str, str]:
    """By part, in the order of the show, which the numbers in their names need not follow."""
    slides, places = dict(_links(package, _PRESENTATION)), dict[str, str]()
    for number, slide in enumerate(package.root(_PRESENTATION).iterfind("{*}sldIdLst/*"), 1):
        link = next((value for key, value in slide.items() if key.endswith("}id")), "")
        if name := slides.get(link):
            places[name] = f"slide {number}"
            for _, own in _links(package, name):
                folder = own.split("/")[1]
                if not folder.startswith("slide"):
                    places.setdefault(own, f"slide {number}, {folder.removesuffix('Slides')}")
    for name in sorted(filter(_WITH_TEXT.fullmatch, package.parts)):
        places.setdefault(name, posixpath.basename(name).removesuffix(".xml"))
    return places


def _links(package: OfficeZip, name: str) -> Iterator[tuple[str, str]]:
    """The id and the name of each part with text that this one uses."""
    folder, file = posixpath.split(name)
    if (links := f"{folder}/_rels/{file}.rels") in package.parts:
        for link in package.root(links).iterfind("{*}Relationship"):
            path = posixpath.normpath(posixpath.join("/", folder, link.get("Target", "")))
            if _WITH_TEXT.fullmatch(target := path.lstrip("/")) and target in package.parts:
                yield link.get("Id"), target


def _is_prompt(paragraph: Element) -> bool:
    """Such as "Click to add title", which no audience sees. New slides copy a footer."""
    found = (x.find("{*}nvSpPr/{*}nvPr/{*}ph") for x in paragraph.iterancestors("{*}sp"))
    return any(x is not None and x.get("type") not in ("ftr", "hdr") for x in found)


def _put(comment: Element, text: str) -> None:
    comment.text = allowed(text)
