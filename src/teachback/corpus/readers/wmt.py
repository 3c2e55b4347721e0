"""WMT's test sets: XML with sources and references since 2021, and one SGM file a side before."""

import re
from collections.abc import Iterator

from teachback.corpus.normalisation import decode_entities
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.inline import text_of
from teachback.corpus.readers.markup import Element, elements, name_of
from teachback.corpus.readers.segments import Request, Segment, Segments
from teachback.corpus.readers.units import Unit, read_units
from teachback.errors import UserError

# SGM is not XML: it has bare & and <, so no parser reads it.
_SGM_TAG = re.compile(
    r"""<doc\b[^>]*?\bdocid=(?P<doc>"[^"]*"|'[^']*'|[^\s>]+)"""
    r"""|<seg\b[^>]*?(?:\bid=(?P<id>"[^"]*"|'[^']*'|[^\s>]+)[^>]*)?>(?P<text>.*?)</seg>""",
    re.IGNORECASE | re.DOTALL,
)


def read_wmt_xml(document: Document, request: Request) -> Segments:
    articles = elements(document, ["doc"], request.settings.encoding)
    return read_units((unit for each in articles for unit in _units(each)), document, request)


def _units(article: Element) -> Iterator[Unit]:
    """References are matched by id, and a translator who skipped a segment leaves a gap."""
    references = [
        (side.get("lang", ""), {seg.get("id"): text_of(seg) for seg in side.iter("{*}seg")})
        for side in article
        if name_of(side) == "ref"
    ]
    for source in article.iterfind("{*}src"):
        for seg in source.iter("{*}seg"):
            found = [
                (label, text) for label, by_id in references if (text := by_id.get(seg.get("id")))
            ]
            yield seg.sourceline, [(source.get("lang", ""), text_of(seg)), *found]


def read_sgm(document: Document, request: Request) -> Segments:
    """A segment's number is its document and id, by which the two sides are checked."""
    where, article, pending = f"{document.name}, segment", "", ""
    for line in document.lines(request.settings.encoding):
        pending += line + "\n"
        if pending.lower().rfind("<seg") > pending.lower().rfind("</seg>"):
            if len(pending) > document.limits.line_characters:
                break
            continue
        for tag in _SGM_TAG.finditer(pending):
            if tag["doc"]:
                article = tag["doc"].strip("\"'")
            else:
                text = decode_entities(tag["text"])
                yield Segment((text,), where, f"{article}/" + (tag["id"] or "").strip("\"'"))
        pending = ""
    if pending:
        raise UserError(f"{document.name} is cut short: a <seg> in {article} is never closed")
