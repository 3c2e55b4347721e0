"""XLIFF 1.2 and 2. A segment that has a translation, or is not to have one, is left alone."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cache, partial

from teachback.corpus.readers.markup import XML_LANG
from teachback.corpus.readers.xliff import BY_MACHINE
from teachback.formats.original import Original
from teachback.formats.pieces import (
    ALREADY_TRANSLATED,
    Contents,
    Left,
    Piece,
    Slot,
    left,
    passage_of,
)
from teachback.formats.xml_tree import (
    XML_SPACE,
    Element,
    allowed,
    beside,
    name_of,
    parse,
    serialised_like,
)
from teachback.translation.text.spans import ARGUMENT, BREAK, TAG

_NOT_TO_TRANSLATE = "marked not to translate"
_ENCLOSE_TEXT = {"g", "mrk", "pc"}
_STAND_FOR_A_WORD = {"x", "ph", "cp", "mrk", "sm"}
_PLACEHOLDING_STATES = ("new", "needs-translation")
_INDENTATION = re.compile(r"(?<![ \t])[ \t]*+\n[ \t]++")


def read_xliff(original: Original) -> Contents:
    root = parse(content := original.path.read_bytes(), original)
    if name_of(root) != "xliff":
        raise original.damaged(f"its root is <{name_of(root)}>")
    source, target = original.direction.languages
    files = [(each, "source-language", "target-language") for each in root.iterfind("{*}file")]
    if root.get("version", "").startswith("2"):
        files = [(root, "srcLang", "trgLang")]
    pieces: list[Piece] = []
    for file, source_key, target_key in files:
        original.require_language(file.get(source_key), source, "source")
        if (is_template := original.is_template(file.get(target_key))) or not file.get(target_key):
            file.set(target_key, target.replace("_", "-"))
        for unit in list(file.iter("{*}trans-unit", "{*}unit")):
            pieces += _Unit(unit, is_template).pieces()
    return Contents(pieces, lambda: serialised_like(root, content))


class _Unit:
    def __init__(self, unit: Element, is_template: bool) -> None:
        self._unit, self._is_template, self._place = unit, is_template, f"unit {unit.get('id')}"
        self._protecting: set[str] = set()  # <sm translate="no"/> whose <em/> is still to come

    def pieces(self) -> Iterator[Piece]:
        """In version 1.2, a unit is its own segment."""
        for segment in self._unit.findall("{*}segment") or [self._unit]:
            if (source := segment.find("{*}source")) is None:
                continue
            if _inherited(segment, "translate") == "no":
                yield from left(_text(source), self._place, _NOT_TO_TRANSLATE)
            else:
                yield from self._segment(segment, next(segment.iterfind("{*}seg-source"), source))

    def _segment(self, segment: Element, source: Element) -> Iterator[Piece]:
        target = segment.find("{*}target")
        if target is None or self._is_stale(segment, source, target):
            new = deepcopy(source)
            yield from self._passages(new, cache(partial(_set_target, segment, source, new)))
            return
        parts = {each.get("mid"): each for each in target.iterfind(".//{*}mrk[@mtype='seg']")}
        for part in source.findall(".//{*}mrk[@mtype='seg']") if parts else [source]:
            old = parts.get(part.get("mid")) if parts else target
            if old is None or not _text(old):
                new = deepcopy(part)
                yield from self._passages(new, cache(partial(_set_part, target, old, new)))
                continue
            list(self._slots(part, "", []))  # for the protection that begins or ends in it
            is_vouched_for = target.get("state") or segment.get("state") or segment.get("approved")
            if _text(old) == _text(part) and not is_vouched_for:
                yield from left(_text(part), self._place, "its translation copies the source")
            else:
                yield Left(_text(part), self._place, ALREADY_TRANSLATED)

    def _is_stale(self, segment: Element, source: Element, target: Element) -> bool:
        if self._is_template or not _text(target):
            return True
        if name_of(segment) == "segment":
            return segment.get("state", "initial") == "initial" and _text(target) == _text(source)
        # Tools leave the state of a unit as it was until all its parts are translated.
        is_begun = target.find(".//{*}mrk[@mtype='seg']") is not None
        is_new = target.get("state") in _PLACEHOLDING_STATES
        return is_new and (not is_begun or _text(target) == _text(source))

    def _passages(self, copy: Element, attach: Callable[[], None]) -> Iterator[Piece]:
        """`copy` is of the source, with its inline elements. It joins the file once translated."""
        keeps_lines = (copy.get(XML_SPACE) or _inherited(self._unit, XML_SPACE)) == "preserve"

        def put(slot: Slot, text: str) -> None:
            attach()
            slot.put(text)

        for element in (copy, *copy.iter("{*}sub")):  # text inside a code, such as alt="..."
            protected: list[str] = []
            slots = [
                Slot(
                    x.mark,
                    x.text if keeps_lines else _INDENTATION.sub(" ", x.text),
                    partial(put, x),
                )
                for x in self._slots(element, "", protected)
            ]
            yield passage_of(slots, self._place)
            yield from left(" ".join(protected), self._place, _NOT_TO_TRANSLATE)

    def _slots(self, element: Element, mark: str, protected: list[str]) -> Iterator[Slot]:
        def slot(mark: str, node: Element, side: str) -> Slot:
            text = getattr(node, side) or ""
            if not self._protecting:
                return Slot(mark, text, lambda new: setattr(node, side, allowed(new) or None))
            protected.append(text)
            return Slot(mark, "", lambda new: setattr(node, side, text + allowed(new).strip()))

        yield slot(mark, element, "text")
        for child in element:
            name, says_no = name_of(child), child.get("translate") == "no"
            edge = ARGUMENT if name in _STAND_FOR_A_WORD else TAG
            if name == "sm" and says_no:
                self._protecting.add(child.get("id"))
            elif name == "em":
                self._protecting.discard(child.get("startRef"))
            elif says_no or child.get("mtype") in ("protected", "x-sdl-deleted"):
                protected.append(_text(child))
            elif name in _ENCLOSE_TEXT:
                edge = BREAK if child.get("mtype") == "seg" else TAG
                yield from self._slots(child, edge, protected)
            yield slot(edge, child, "tail")


def _set_target(segment: Element, source: Element, target: Element) -> None:
    target.tag = beside(source, "target")
    if (old := segment.find("{*}target")) is None:
        source.addnext(target)
        source.tail = segment.text  # the same indentation
    else:
        target.attrib.update(old.attrib)
        target.tail = old.tail
        segment.replace(old, target)
    target.attrib.pop(XML_LANG, None)
    if name_of(segment) == "segment":
        segment.set("state", "translated")
        segment.set("subState", BY_MACHINE)
    else:
        _mark_for_review(target)


def _set_part(target: Element, old: Element | None, new: Element) -> None:
    if old is None:
        new.tail = None
        target[-1].tail = target[-1].tail or " "
        target.append(new)
    else:
        new.tail = old.tail
        old.getparent().replace(old, new)
    _mark_for_review(target)


def _mark_for_review(target: Element) -> None:
    target.set("state", "needs-review-translation")
    target.set("state-qualifier", "mt-suggestion")
    target.getparent().attrib.pop("approved", None)


def _inherited(element: Element, key: str) -> str | None:
    return next(filter(None, (x.get(key) for x in (element, *element.iterancestors()))), None)


def _text(element: Element) -> str:
    return str(element.xpath("string()")).strip()
