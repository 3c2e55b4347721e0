"""Translation memories."""

from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.inline import text_of
from teachback.corpus.readers.markup import XML_LANG, Element, elements
from teachback.corpus.readers.segments import Request, Segments
from teachback.corpus.readers.units import Unit, read_units


def read_tmx(document: Document, request: Request) -> Segments:
    units = elements(document, ["tu"], request.settings.encoding)
    return read_units(map(_unit, units), document, request)


def _unit(unit: Element) -> Unit:
    return unit.sourceline, [
        # TMX 1.1 wrote `lang`.
        (variant.get(XML_LANG) or variant.get("lang") or "", text_of(variant.find("{*}seg")))
        for variant in unit.iterfind("{*}tuv")
    ]
