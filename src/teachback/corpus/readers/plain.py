"""Plain text: one segment a line."""

from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request, Segment, Segments


def read_text(document: Document, request: Request) -> Segments:
    where = f"{document.name}, line"
    for number, line in enumerate(document.lines(request.settings.encoding), 1):
        yield Segment((line,), where, number)
