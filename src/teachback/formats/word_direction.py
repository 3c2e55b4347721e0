"""Turns the paragraphs and tables of a Word file to run the way that its new language does."""

import unicodedata
from copy import deepcopy

from teachback.corpus.language_id.names import usual_scripts
from teachback.formats.xml_tree import Element, beside, name_of

_RIGHT_TO_LEFT = {"Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa", "Yezi"}
# For each element: its properties, the switch among them, and those that Word wants after it.
_SWITCHES = {
    "p": (
        "pPr",
        "bidi",
        "adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc "
        "textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr "
        "pPrChange",
    ),
    "r": ("rPr", "rtl", "cs em lang eastAsianLayout specVanish oMath rPrChange"),
    "tbl": (
        "tblPr",
        "bidiVisual",
        "tblStyleRowBandSize tblStyleColBandSize tblW jc tblCellSpacing tblInd tblBorders shd "
        "tblLayout tblCellMar tblLook tblCaption tblDescription tblPrChange",
    ),
}
# Right-to-left text takes its weight, slant and size from the second of each.
_TWINS = {"b": "bCs", "i": "iCs", "sz": "szCs"}


def is_right_to_left(language: str) -> bool:
    return not _RIGHT_TO_LEFT.isdisjoint(usual_scripts(language))


def set_direction(root: Element, right_to_left: bool) -> None:
    for element in list(root.iter("{*}p", "{*}r", "{*}tbl")):
        if "/drawingml/" in element.tag and name_of(element) == "p":
            _properties(element, "pPr").set("rtl", str(int(right_to_left)))
        elif "wordprocessingml" not in element.tag:
            continue
        elif name_of(element) != "r":
            _switch(element, right_to_left)
        elif text := "".join(each.text or "" for each in element.iterfind("{*}t")):
            # A run in another script, such as an address, keeps that script's direction.
            ways = set(map(unicodedata.bidirectional, text))
            _switch(element, bool(ways & {"R", "AL"}) or (right_to_left and "L" not in ways))
    twins = _TWINS if right_to_left else {second: first for first, second in _TWINS.items()}
    for given in root.findall(".//{*}rPr/*"):
        if (name := twins.get(name_of(given))) and given.getparent().find(f"{{*}}{name}") is None:
            (twin := deepcopy(given)).tag = beside(given, name)
            (given.addnext if right_to_left else given.addprevious)(twin)


def _switch(element: Element, is_on: bool) -> None:
    """Off is said too, since a style may have it on."""
    holder, name, later = _SWITCHES[name_of(element)]
    properties = _properties(element, holder)
    if (switch := properties.find(f"{{*}}{name}")) is None:
        after = (n for n, each in enumerate(properties) if name_of(each) in later.split())
        switch = properties.makeelement(beside(element, name))
        properties.insert(next(after, len(properties)), switch)
    switch.attrib.clear()
    if not is_on:
        switch.set(beside(element, "val"), "0")


def _properties(element: Element, name: str) -> Element:
    if (found := element.find(f"{{*}}{name}")) is None:
        element.insert(0, found := element.makeelement(beside(element, name)))
    return found
