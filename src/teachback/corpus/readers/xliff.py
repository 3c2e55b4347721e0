"""XLIFF 1.2 and 2."""

from teachback.corpus.language_id.names import means
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.markup import XML_LANG, Element, elements, text_of
from teachback.corpus.readers.segments import Request, Segments
from teachback.corpus.readers.units import Unit, read_units

# Such a target is a stand-in: a copy of the source, or the translation of an older one.
_UNTRANSLATED = ("new", "needs-translation")


def read_xliff(document: Document, request: Request) -> Segments:
    units = elements(document, ["trans-unit", "segment"])
    return read_units((_unit(unit, request) for unit in units), document, request)


def _unit(unit: Element, request: Request) -> Unit:
    source, target = unit.find("{*}source"), unit.find("{*}target")
    source_label = _label(unit, source, "source-language", "srcLang")
    target_label = _label(unit, target, "target-language", "trgLang")
    if not target_label:  # it is optional
        others = (each for each in request.languages if not means(source_label, each))
        target_label = next(others, "")
    if target is not None and target.get("state") in _UNTRANSLATED:
        target = None
    return unit.sourceline, [(source_label, text_of(source)), (target_label, text_of(target))]


def _label(unit: Element, side: Element | None, *attributes: str) -> str:
    own = None if side is None else side.get(XML_LANG)
    inherited = (parent.get(name) for parent in unit.iterancestors() for name in attributes)
    return own or next(filter(None, inherited), "")
