"""The sentences of a document, and the verses of a Bible.

`formats` finds their text and `translation.text` splits it, as they do for `translate`. So a model
learns from the same sentences that it will be given. Both are imported only when they are needed.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from teachback.config.languages import Direction
from teachback.config.sources import Format
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request, Segment, Segments
from teachback.errors import UserError
from teachback.formats.original import Original
from teachback.formats.pieces import LETTER, Contents, Left, Passage, Piece
from teachback.translation.text.spans import BREAK, MARK, mask, unmask

_ENDS_A_LINE = regex.compile(f"[\r\n{BREAK}]")
_RUNS_ON = regex.compile(r"[,،、，]\n|\P{Sentence_Terminal}\n\p{Ll}")
_MOST_CUES = 4  # in one sentence; automatic captions have no stops at all


class Sentence(NamedTuple):
    text: str
    place: str  # its paragraph's, within the document: "document, paragraph 12"
    paragraph: int  # counting from 1, in the order of reading
    fault: str | None = None  # why it is no part of the text, such as "hidden"


class Verse(NamedTuple):
    book: str  # USFM's code, such as MAT
    chapter: int
    first: int
    last: int  # later than the first if several were translated as one
    text: str  # empty if the book has only its number
    place: str  # "MAT 5:3-4"


def read_prose(format: Format, document: Document, request: Request) -> Segments:
    where = f"{document.name},"
    for each in sentences(format, document, request):
        yield Segment((each.text,), where, each.place, each.fault)


def sentences(format: Format, document: Document, request: Request) -> Iterator[Sentence]:
    """`request` has the document's one language. In plain text, each line is a paragraph."""
    (language,) = request.languages
    number, pieces = 0, _reader(format)(_Source.of(document, request)).pieces
    for piece in _with_cues_joined(pieces) if format == "subtitles" else pieces:
        if isinstance(piece, Left):
            text = " ".join(MARK.sub("", piece.text).split())
            yield Sentence(text, piece.place, max(1, number), piece.reason)
        elif LETTER.search(piece.as_shown):
            number += 1
            for line in _ENDS_A_LINE.split(piece.as_shown):
                yield from (Sentence(x, piece.place, number) for x in _split(line, language))


def verses(document: Document, request: Request) -> Iterator[Verse]:
    """Of a USFM file, in its order, without headings, notes or markers."""
    from teachback.formats.usfm import verse_texts

    for reference, text in verse_texts(_Source.of(document, request)).items():
        yield Verse(*reference, text, str(reference))


def _with_cues_joined(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """A sentence goes on in a cue that begins in lower case, or that follows a comma."""
    yield from (each for each in pieces if isinstance(each, Left))
    speeches: list[list[Passage]] = []
    for cue in (each for each in pieces if isinstance(each, Passage)):
        before = speeches[-1][-1].as_shown if speeches and len(speeches[-1]) < _MOST_CUES else "."
        is_new_speaker = cue.text.startswith(("-", "–", "—", "<v"))
        if is_new_speaker or not _RUNS_ON.search(f"{before}\n{cue.as_shown}"):
            speeches.append([])
        speeches[-1].append(cue)
    yield from (x[0]._replace(shown=" ".join(cue.as_shown for cue in x)) for x in speeches)


def _split(line: str, language: str) -> Iterator[str]:
    from teachback.translation.text.sentences import between_breaks, split_sentences

    masked = mask(line, knows=lambda _: True)  # so that no address is cut at a full stop
    spans = iter(masked.spans)
    for block in between_breaks(masked.text):
        for each in split_sentences(block, language):
            if LETTER.search(sentence := unmask(each, spans)):
                yield sentence.strip()


def _reader(format: Format) -> Callable[[Original], Contents]:
    """Named outright, so that a change to one of them is seen as a change to the stage."""
    from teachback.formats.html import read_page
    from teachback.formats.markdown import read_markdown
    from teachback.formats.pdf import read_pdf
    from teachback.formats.plain import read_lines
    from teachback.formats.powerpoint import read_pptx
    from teachback.formats.subtitles import read_subtitles
    from teachback.formats.usfm import read_usfm
    from teachback.formats.word import read_docx

    readers: dict[Format, Callable[[Original], Contents]] = {
        "text": lambda original: read_lines(original.text()),
        "docx": read_docx,
        "html": read_page,
        "markdown": read_markdown,
        "pdf": read_pdf,
        "pptx": read_pptx,
        "subtitles": read_subtitles,
        "usfm": read_usfm,
    }
    return readers[format]


@dataclass(frozen=True)
class _Source(Original):
    """Its messages name the user's file and the keys of params.yaml, not our copy and a flag."""

    document: Document = field(kw_only=True)

    @classmethod
    def of(cls, document: Document, request: Request) -> "_Source":
        path, language = document.seekable(request.scratch), request.languages[0]
        direction = Direction((language, language))
        source = cls(path, direction, request.settings.encoding, document=document)
        source.require_modest(path.stat().st_size)
        return source

    @property
    def name(self) -> str:
        return self.document.name

    def text(self, declared: str | None = None) -> str:
        return "".join(self.document.text(self.encoding, declared))

    def damaged(self, cause: object) -> UserError:
        return UserError(
            f"{self.name} is damaged, or is in another format ({cause}); "
            "get it again, or set its `format`"
        )

    def require_modest(self, size: int) -> None:
        self.document.require_modest(self.path.stat().st_size, size)
        super().require_modest(size)
