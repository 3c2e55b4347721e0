"""Bitext from documents and their translations, paired by name and then by sentence."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import tee

import regex

from teachback.corpus.alignment.aligner import Aligner
from teachback.corpus.alignment.pairs import ParallelText, aligned
from teachback.corpus.language_id.names import means
from teachback.corpus.readers.archives import listing
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.formats import READERS, format_of
from teachback.corpus.readers.segments import Request, Segment, Segments
from teachback.corpus.readers.sources import SourceSide
from teachback.errors import UserError

_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+")


def read_documents(first: SourceSide, second: SourceSide) -> Segments:
    (language,), poor = second.request.languages, []

    def whole(one: Document | None, other: Document | None) -> ParallelText:
        named = one or other
        assert named
        sides = _sentences(one, first.request), _sentences(other, second.request)
        return ParallelText(*sides, f"{named.name},", language)

    wholes, to_align = tee(whole(*each) for each in _counterparts(first, second))
    for text, pairs in zip(wholes, aligned(map(_readable, to_align), Aligner()), strict=True):
        yield from pairs
        yield from (text.joined([x], []) for x in text.first if x.fault)
        yield from (text.joined([], [x]) for x in text.second if x.fault)
        if text.first and text.second and 2 * sum(not x.fault for x in pairs) < len(pairs):
            poor.append(text.where.removesuffix(","))
    if poor:
        first.request.note(
            f"under half of the sentences have a sure translation in {listing(poor)}; "
            "check that the other side's file is the same text"
        )


def _readable(text: ParallelText) -> ParallelText:
    first, second = ([x for x in side if not x.fault] for side in (text.first, text.second))
    return ParallelText(first, second, text.where, text.second_language)


def _sentences(document: Document | None, request: Request) -> list[Segment]:
    if not document:
        return []
    name = format_of(document, request)
    if not (reader := READERS["prose" if name == "text" else name]).is_prose:
        raise UserError(f"{document.name} is {name}, among documents; make it a source of its own")
    return list(reader.read(document, request))


def _counterparts(
    first: SourceSide, second: SourceSide
) -> Iterator[tuple[Document | None, Document | None]]:
    if len(first.documents) == len(second.documents) == 1:
        yield first.documents[0], second.documents[0]
        return
    languages = [*first.request.languages, *second.request.languages]
    ones, others = (_by_name(side.documents, languages) for side in (first, second))
    if not ones.keys() & others.keys():
        found = (listing([x.name for x in side.documents]) for side in (first, second))
        raise UserError(
            f"these files do not pair up by name: {' against '.join(found)}; "
            "give each translation its original's name"
        )
    both = ones | others
    if alone := [both[name].name for name in sorted(ones.keys() ^ others.keys())]:
        first.request.note(f"the other side has no file of the same name as {listing(alone)}")
    yield from ((ones.get(name), others.get(name)) for name in sorted(both))


def _by_name(documents: Sequence[Document], languages: list[str]) -> dict[str, Document]:
    """Without suffix, case, punctuation or language: `Report (Hausa).pdf` is `report-en.docx`."""
    found: dict[str, Document] = {}
    varieties = {part for language in languages for part in language.split("_")}
    for document in documents:
        name = f"{document.name.rpartition('/')[0]}/{document.bare_name.stem}"
        words = _WORD.findall(unicodedata.normalize("NFC", name))
        own = (x for x in words if x not in varieties and not any(means(x, y) for y in languages))
        if (other := found.setdefault(" ".join(own).casefold(), document)) is not document:
            raise UserError(
                f"{other.name} and {document.name} would pair with the same file; "
                "rename or remove one"
            )
    return found
