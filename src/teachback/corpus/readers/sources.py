"""Reads a whole source: one file with every language, or line-aligned files with one each."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from teachback.corpus.language_id.names import means
from teachback.corpus.readers import archives
from teachback.corpus.readers.charsets import UNDECODED
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.formats import is_archive, reader_for
from teachback.corpus.readers.segments import (
    BLANK,
    DOUBTFUL,
    HEADING,
    INCOMPLETE,
    NO_COUNTERPART,
    UNDECODABLE,
    UNREVIEWED,
    Request,
    Segment,
    Segments,
    is_marker,
    with_ranges_dropped,
)
from teachback.corpus.readers.unreadable import refuse_zipped_format
from teachback.errors import UserError


@dataclass(frozen=True)
class SourceSide:
    """The files, more than one from a glob, that hold the request's languages."""

    documents: Sequence[Document]
    request: Request


def read_in_step(sides: Sequence[SourceSide], may_differ: bool = False) -> Segments:
    """Line N with line N. If their lengths `may_differ`, one side's last lines stand alone."""
    for documents in _counterparts(sides):
        streams = [
            read_document(each, side.request) for each, side in zip(documents, sides, strict=True)
        ]
        segments = streams[0] if len(streams) == 1 else _aligned(streams, documents, may_differ)
        yield from with_ranges_dropped(segments)


def read_source(
    sides: Sequence[SourceSide], pair: Callable[[Sequence[SourceSide]], Segments] = read_in_step
) -> Segments:
    """Texts come in the order of the sides' languages, as the files have them."""
    sides = [each for side in sides for each in _out_of_archives(side)]
    has_text = False
    for segment in pair(sides):
        has_text = has_text or segment.fault in (None, UNREVIEWED, DOUBTFUL)
        yield segment
    if not has_text:
        names = archives.listing([each.name for side in sides for each in side.documents])
        languages = " and ".join(each for side in sides for each in side.request.languages)
        raise UserError(f"{names}: no segment has text in {languages}")


def require_same_length(line_counts: list[tuple[str, int]]) -> None:
    if len({count for _, count in line_counts}) > 1:
        counts = " but ".join(f"{name} has {count:,} lines" for name, count in line_counts)
        raise UserError(f"{counts}; line N of one must translate line N of the other")


def read_document(document: Document, request: Request) -> Segments:
    if len({str(each).casefold() for each in request.columns}) < len(request.columns):
        raise UserError(f"{document.name}: `columns` gives both languages the same; change one")
    document.probe()
    encoding, whole, undecodable = request.settings.encoding, 0, 0
    for segment in reader_for(document, request).read(document, request):
        if any(map(is_marker, texts := segment.texts)):
            texts = tuple("" if is_marker(text) else text for text in texts)
            segment = segment._replace(texts=texts)
        if segment.fault:
            yield segment
        elif not all(map(str.strip, texts)):
            yield segment._replace(fault=INCOMPLETE if "".join(texts).strip() else BLANK)
        elif encoding and UNDECODED in "".join(texts):
            undecodable += 1
            yield segment._replace(fault=UNDECODABLE)
        else:
            whole += 1
            yield segment
    if undecodable > whole:
        raise UserError(
            f"{document.name} is not {encoding}: {undecodable:,} of its {undecodable + whole:,} "
            "segments do not decode. Set `encoding` to the file's own"
        )


def _aligned(
    streams: Sequence[Segments], documents: Sequence[Document], may_differ: bool
) -> Segments:
    headings: list[Segment] = []  # a title in one file has no counterpart in the other

    def body(stream: Segments) -> Segments:
        for segment in stream:
            if segment.fault == HEADING:
                headings.append(segment)
            else:
                yield segment

    streams = list(map(body, streams))
    where = ""
    for count, parts in enumerate(zip_longest(*streams)):
        if not all(parts) and may_differ:
            last = next(filter(None, parts))
            texts = tuple(part.texts[0] if part else "" for part in parts)
            fault = NO_COUNTERPART if last.fault in (None, BLANK) else last.fault
            yield Segment(texts, where or last.where, last.number, fault)
            continue
        if not all(parts):
            rest = zip(documents, parts, streams, strict=True)
            require_same_length(
                [
                    (each.name, count + bool(part) + sum(1 for _ in more))
                    for each, part, more in rest
                ]
            )
        first = parts[0]
        texts, fault, where = first.texts, first.fault, first.where
        for other in parts[1:]:
            # Line numbers may differ between formats. SGM's ids may not.
            if other.number != first.number and type(other.number) is type(first.number) is str:
                raise UserError(f"{first.place} stands beside {other.place}; they must agree")
            texts, fault = texts + other.texts, fault or other.fault
        if fault == BLANK and "".join(texts).strip():
            fault = INCOMPLETE
        yield Segment(texts, where, first.number, fault, first.alternatives)
    yield from headings


def _counterparts(sides: Sequence[SourceSide]) -> Iterator[Sequence[Document]]:
    """Where globs give several files a side, pairs those whose names differ only in language."""
    if len(sides) == 1 or all(len(side.documents) == 1 for side in sides):
        return zip(*(side.documents for side in sides), strict=True)
    languages = [each for side in sides for each in side.request.languages]

    def neutral(document: Document) -> str:
        def hide(word: re.Match[str]) -> str:
            return "*" if any(means(word[0], each) for each in languages) else word[0]

        return re.sub(r"[A-Za-z]+", hide, document.name)

    ordered = [sorted(side.documents, key=neutral) for side in sides]
    if any(list(map(neutral, each)) != list(map(neutral, ordered[0])) for each in ordered):
        found = " against ".join(archives.listing([d.name for d in each]) for each in ordered)
        raise UserError(f"these files do not pair up by name: {found}; list each pair as a source")
    return zip(*ordered, strict=True)


def _out_of_archives(side: SourceSide) -> list[SourceSide]:
    """An archive of line-aligned files turns one side into one for each language."""
    by_languages: dict[tuple[str, ...], list[Document]] = {}
    request = side.request
    for document in side.documents:
        if is_archive(document, request):
            for languages, member in _members_to_read(document, request).items():
                members = archives.unpack(document, member, request.scratch)
                by_languages.setdefault(languages, []).extend(members)
        elif request.settings.member:
            raise UserError(f"{document.name} is not a zip or tar archive; remove `member`")
        else:
            by_languages.setdefault(request.languages, []).append(document)
    if request.languages in by_languages and len(by_languages) > 1:
        raise UserError(f"{side.documents[0].name} and its neighbours differ in layout; list each")
    return [
        SourceSide(found, replace(request, languages=each)) for each, found in by_languages.items()
    ]


def _members_to_read(archive: Document, request: Request) -> dict[tuple[str, ...], str]:
    if request.settings.member:
        return {request.languages: request.settings.member}
    names = archives.corpus_members(archives.member_names(archive, request.scratch))
    refuse_zipped_format(archive, names)
    if len(names) == 1:
        return {request.languages: names[0]}
    by_suffix = {
        language: [name for name in names if means(name.rpartition(".")[2], language)]
        for language in request.languages
    }
    if all(len(found) == 1 for found in by_suffix.values()):  # as OPUS packs them
        return {(language,): found[0] for language, found in by_suffix.items()}
    raise UserError(f"{archive.name} has {archives.listing(names)}; choose with `member`")
