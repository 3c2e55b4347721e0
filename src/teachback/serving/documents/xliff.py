"""XLIFF 1.2 and 2. A unit that has a translation, or is not to have one, is left alone."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

from lxml import etree

from teachback.serving.documents.document import Document, Passage
from teachback.translation.text.spans import ARGUMENT, BREAK, MARK, TAG

Element = Any
_Slot = tuple[str, Element, str]  # the mark before some text, and which attribute of what holds it

_ENCLOSE_TEXT = {"g", "mrk", "pc"}
_STAND_FOR_A_WORD = {"x", "ph", "cp", "mrk"}
_PLACEHOLDING_STATES = ("new", "needs-translation")
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def translate_xliff(document: Document, out: Path) -> None:
    root = document.parse_xml(document.path.read_bytes())
    if _name(root) != "xliff":
        raise document.damaged(f"its root is <{_name(root)}>")
    source, target = document.direction.languages
    declarations = [(each, "source-language", "target-language") for each in root.iter("{*}file")]
    if is_version_2 := root.get("version", "").startswith("2"):
        declarations = [(root, "srcLang", "trgLang")]
    for element, source_key, target_key in declarations:
        document.require_language(element.get(source_key), source, "source")
        document.require_language(element.get(target_key), target, "target")
        element.set(target_key, element.get(target_key) or target.replace("_", "-"))

    units = list(filter(_needs_translation, root.iter("{*}trans-unit", "{*}segment")))
    slots = [list(_slots(_new_target(unit, is_version_2), "")) for unit in units]
    passages = [
        Passage(
            "".join(mark + MARK.sub("", getattr(x, side) or "") for mark, x, side in own),
            f"unit {(unit.getparent() if is_version_2 else unit).get('id')}",
        )
        for unit, own in zip(units, slots, strict=True)
    ]
    for own, translation in zip(slots, document.translate(passages), strict=True):
        for (_, element, side), text in zip(own, MARK.split(translation), strict=True):
            setattr(element, side, text or None)
    root.getroottree().write(str(out), encoding="UTF-8", xml_declaration=True)


def _needs_translation(unit: Element) -> bool:
    said = (each.get("translate") for each in (unit, *unit.iterancestors()))
    source, target = unit.find("{*}source"), unit.find("{*}target")
    if source is None or next(filter(None, said), "yes") == "no":
        return False
    if target is None or not (text := "".join(target.itertext()).strip()):
        return True
    is_a_copy = text == "".join(source.itertext()).strip() and unit.get("state") == "initial"
    return is_a_copy or target.get("state") in _PLACEHOLDING_STATES


def _new_target(unit: Element, is_version_2: bool) -> Element:
    """A copy of the source, with all its inline elements, marked as a machine's work."""
    source = unit.findall("{*}source")[0]
    segmented = next(iter(unit.findall("{*}seg-source")), source)
    old, target = unit.find("{*}target"), deepcopy(segmented)
    target.tag = source.tag.removesuffix("source") + "target"
    target.attrib.pop(_XML_LANG, None)
    if old is None:
        segmented.addnext(target)
        segmented.tail = unit.text  # the same indentation
    else:
        target.attrib.update(old.attrib)
        target.tail = old.tail
        unit.replace(old, target)
    if is_version_2:
        unit.set("state", "translated")
    else:
        target.set("state", "needs-review-translation")
        target.set("state-qualifier", "mt-suggestion")
    return target


def _slots(element: Element, mark: str) -> Iterator[_Slot]:
    yield mark, element, "text"
    for child in element:
        is_protected = child.get("mtype") == "protected" or child.get("translate") == "no"
        if _name(child) in _ENCLOSE_TEXT and not is_protected:
            edge = BREAK if child.get("mtype") == "seg" else TAG
            yield from _slots(child, edge)
        else:
            edge = ARGUMENT if _name(child) in _STAND_FOR_A_WORD else TAG
        yield edge, child, "tail"


def _name(node: Element) -> str:
    """A comment and an entity have none."""
    return etree.QName(node).localname if isinstance(node.tag, str) else ""
