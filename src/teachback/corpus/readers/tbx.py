"""Term bases, in TBX of 2008 and of 2019."""

from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.inline import text_of
from teachback.corpus.readers.markup import XML_LANG, Element, elements, name_of
from teachback.corpus.readers.segments import Request, Segments
from teachback.corpus.readers.units import Unit, read_units

_STATUS = ("administrativeStatus", "normativeAuthorization", "usageStatus")
_NOT_TO_BE_USED = ("deprecated", "superseded", "notrecommended", "obsolete", "forbidden")


def read_tbx(document: Document, request: Request) -> Segments:
    entries = elements(document, ["termEntry", "conceptEntry"], request.settings.encoding)
    return read_units(map(_unit, entries), document, request)


def _unit(entry: Element) -> Unit:
    """Each language's preferred term comes before its synonyms."""
    terms = [
        (language.get(XML_LANG, ""), text_of(term), _status(term))
        for language in entry.iter("{*}langSet", "{*}langSec")
        for term in language.iter("{*}term")
    ]
    terms.sort(key=lambda term: not term[2].startswith("preferred"))
    return entry.sourceline, [x[:2] for x in terms if not x[2].startswith(_NOT_TO_BE_USED)]


def _status(term: Element) -> str:
    """It is a note with a type, or in the style of TBX that is called DCT, an element."""
    notes = (x for x in term.getparent().iter("{*}*") if x.get("type", name_of(x)) in _STATUS)
    return "".join(next(map(text_of, notes), "").lower().split())
