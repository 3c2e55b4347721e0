"""XLIFF 1.2 and 2."""

from collections.abc import Iterator

from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.inline import text_of
from teachback.corpus.readers.markup import XML_LANG, Element, elements
from teachback.corpus.readers.segments import Request, Segments
from teachback.corpus.readers.units import Unit, other_language, read_units

BY_MACHINE = "teachback:machine-translation"  # our subState, as XLIFF 2 has no state that says so
# Such a target is a stand-in: a copy of the source, or the translation of an older one.
_UNTRANSLATED = ("new", "needs-translation", "needs-adaptation", "needs-l10n", "initial")
_ACCEPTED = ("translated", "signed-off", "final")
_SUGGESTED = ("fuzzy-match", "mt-suggestion", "tm-suggestion", "rejected-")


def read_xliff(document: Document, request: Request) -> Segments:
    found = elements(document, ["trans-unit", "segment"], request.settings.encoding)
    return read_units((x for unit in found for x in _segments(unit, request)), document, request)


def _segments(unit: Element, request: Request) -> Iterator[Unit]:
    """XLIFF 1.2 marks a unit's segments inside it, and XLIFF 2 has an element for each."""
    source, target = unit.find("{*}source"), unit.find("{*}target")
    source_label = _label(unit, source, "source-language", "srcLang")
    target_label = _label(unit, target, "target-language", "trgLang")
    target_label = target_label or other_language(source_label, request)
    sources, targets = _marked(unit.find("{*}seg-source")), _marked(target)
    if not sources or (not targets and text_of(target).strip()):
        sources, targets = {None: source}, {None: target}
    if target is None or _is_stand_in(unit) or _is_stand_in(target):
        targets = {}
    unconfirmed = set(_unconfirmed_in_trados(unit))
    for mid, segment in sources.items():
        translation = "" if mid in unconfirmed else text_of(targets.get(mid))
        line = unit.sourceline if mid is None or segment is None else segment.sourceline
        yield line, [(source_label, text_of(segment)), (target_label, translation)]


def _marked(side: Element | None) -> dict[str | None, Element | None]:
    marks = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    return {mark.get("mid", str(position)): mark for position, mark in enumerate(marks)}


def _is_stand_in(element: Element) -> bool:
    state, qualifier = element.get("state"), element.get("state-qualifier", "")
    if state == "translated" and element.get("subState") == BY_MACHINE:
        return True
    return state in _UNTRANSLATED or (state not in _ACCEPTED and qualifier.startswith(_SUGGESTED))


def _unconfirmed_in_trados(unit: Element) -> Iterator[str]:
    """A draft that nobody typed is a suggestion from a memory or a machine."""
    for segment in unit.iterfind("{*}seg-defs/{*}seg"):
        status, origin = segment.get("conf", ""), segment.get("origin", "interactive")
        if status.startswith("Rejected") or (status == "Draft" and origin != "interactive"):
            yield segment.get("id", "").replace(" ", "_x0020_")  # as in a split segment's `mid`


def _label(unit: Element, side: Element | None, *attributes: str) -> str:
    own = None if side is None else side.get(XML_LANG)
    inherited = (parent.get(name) for parent in unit.iterancestors() for name in attributes)
    return own or next(filter(None, inherited), "")
