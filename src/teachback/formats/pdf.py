"""The paragraphs of a PDF's text layer. PDFium gives its lines, and their layout joins them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
import regex

from teachback.corpus.scripts import ANY_UNSPACED
from teachback.errors import UserError
from teachback.formats.original import Original
from teachback.formats.pieces import Contents, Left, Passage, Piece
from teachback.formats.word_direction import is_right_to_left

_HYPHEN = "\x02"  # PDFium's sign for one that ends a line
_LINE = re.compile(f"[^\\s{_HYPHEN}][^\r\n{_HYPHEN}]*+{_HYPHEN}?")
_WORD = regex.compile(rf"[\p{{L}}\p{{M}}]++(?:[-{_HYPHEN}][\p{{L}}\p{{M}}]++)*+")
_BULLET = regex.compile(r"[•◦▪■●‣\p{Co}] *+")
_NUMBERED = re.compile(r"\(?\d{1,2}[.)] ")
_FINISHED = regex.compile(r"(?r)[\p{Sentence_Terminal}:][\p{P}\d]*")
_UNMAPPED = regex.compile(
    r"[\0\x01\x03-\x08\x0e-\x1f\ufffd\p{Co}\p{Cs}\p{Noncharacter_Code_Point}]"
)
_BOXES_A_LINE = 8  # enough to meet its main font
_MARGINAL_LINES = 2  # at the top of a page, and at its bottom
_NEIGHBOURS = 4  # lines on either side, which show where a column ends


class _Line(NamedTuple):
    text: str
    page: int
    start: float  # across the page in the direction of writing, in points
    end: float
    bottom: float
    height: float


def read_pdf(original: Original) -> Contents:
    """Nothing can be put back into it."""
    is_mirrored = is_right_to_left(original.direction.source)
    try:
        with pypdfium2.PdfDocument(original.path) as pdf:
            pages = [list(_lines(page, n, is_mirrored)) for n, page in enumerate(pdf, 1)]
    except pypdfium2.PdfiumError as error:
        raise original.damaged(str(error).rstrip(".")) from None
    if not any(pages):
        raise UserError(f"{original.name} has no text layer; add one with OCR, such as OCRmyPDF's")
    marginal = _running_heads(pages)
    pieces: list[Piece] = [
        Left("", f"page {n}", "no text layer") for n, x in enumerate(pages, 1) if not x
    ]
    pieces += (Left(x.text, f"page {x.page}", "a running head or foot") for x in marginal)
    set_aside = set(marginal)
    paragraphs = list(_paragraphs([x for page in pages for x in page if x not in set_aside]))
    texts, numbers = _dehyphenated(list(map(_joined, paragraphs))), Counter[int]()
    for (first, *_), text in zip(paragraphs, texts, strict=True):
        numbers[first.page] += 1
        place = f"page {first.page}, paragraph {numbers[first.page]}"
        if _UNMAPPED.search(text):
            pieces.append(Left(_UNMAPPED.sub("\ufffd", text), place, "its font hides its letters"))
        else:
            pieces.append(Passage(text, place, lambda _: None))
    return Contents(pieces, original.path.read_bytes)


def _lines(page: Any, number: int, is_mirrored: bool) -> Iterator[_Line]:
    with closing(page), closing(page.get_textpage()) as layer:
        # One by one, since only then does a character's index give its box.
        codes = (pypdfium2.raw.FPDFText_GetUnicode(layer, n) for n in range(layer.count_chars()))
        text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
        for line in _LINE.finditer(text):
            inked = [n for n in range(*line.span()) if not text[n].isspace()]
            sample = [*inked[:: len(inked) // _BOXES_A_LINE + 1], inked[-1]]
            boxes = [layer.get_charbox(n, loose=True) for n in sample]
            across = [-x if is_mirrored else x for box in boxes for x in box[::2]]
            _, bottom, _, top = max(boxes, key=lambda box: box[3] - box[1])
            whole = line[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            yield _Line(whole.strip(), number, min(across), max(across), bottom, top - bottom)


def _running_heads(pages: Sequence[list[_Line]]) -> list[_Line]:
    """What stands at the same height on several pages, but for its numbers, and page numbers."""

    def key(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "", line.text), round(line.bottom)

    outer: list[_Line] = []
    for page in pages:
        ordered = sorted(page, key=lambda line: line.bottom)
        outer += dict.fromkeys(ordered[:_MARGINAL_LINES] + ordered[-_MARGINAL_LINES:])
    counts = Counter(map(key, outer))
    least = 2 if len(pages) <= 2 else 3
    return [x for x in outer if counts[key(x)] >= least or x.text.strip("-– ").isdecimal()]


def _paragraphs(lines: list[_Line]) -> Iterator[list[_Line]]:
    steps = Counter(round((a.bottom - b.bottom) / (a.height or 1), 1) for a, b in pairwise(lines))
    spacing = next((step for step, _ in steps.most_common() if 0.5 < step < 2.5), 1.2)
    start = 0
    for n, (line, following) in enumerate(pairwise(lines), 1):
        around = lines[max(0, n - 1 - _NEIGHBOURS) : n + _NEIGHBOURS]
        if not _runs_on(line, following, around, spacing):
            yield lines[start:n]
            start = n
    yield from [lines[start:]] if lines else []


def _runs_on(line: _Line, following: _Line, around: list[_Line], spacing: float) -> bool:
    is_finished, step = _FINISHED.match(line.text), line.bottom - following.bottom
    if line.text.endswith(_HYPHEN):
        return True
    if _BULLET.match(following.text) or (is_finished and _NUMBERED.match(following.text)):
        return False
    if abs(line.height - following.height) > 0.15 * line.height:  # a heading, or a footnote
        return False
    is_same_column = line.page == following.page and step > -line.height
    if is_same_column and step > (spacing + 0.25) * line.height:
        return False
    if not is_finished and following.text[0].islower():
        return True
    # A line that has room for the next word was ended on purpose.
    edge = max(x.end for x in around if x.start <= line.end and x.end >= line.start)
    word = 1 if ANY_UNSPACED.match(following.text) else len(following.text.split()[0])
    letter = (following.end - following.start) / len(following.text)
    return edge - line.end < 1.3 * letter * (word + 2)


def _joined(lines: list[_Line]) -> str:
    text = "".join(
        x.text + ("" if x.text[-1] == _HYPHEN or ANY_UNSPACED.match(x.text[-1]) else " ")
        for x in lines
    )
    return text[bullet.end() :].strip() if (bullet := _BULLET.match(text)) else text.strip()


def _dehyphenated(texts: list[str]) -> list[str]:
    """A broken word is spelt as it is elsewhere, or else as most of those are that we can tell."""
    words = {word.casefold() for text in texts for word in _WORD.findall(text)}

    def spelling(word: str) -> str | None:
        return next((x for x in ("-", "") if word.casefold().replace(_HYPHEN, x) in words), None)

    votes = Counter(spelling(word) for word in words if _HYPHEN in word)
    usual = "" if votes[""] > votes["-"] else "-"

    def mended(word: regex.Match[str]) -> str:
        known = spelling(word[0]) if _HYPHEN in word[0] else None
        return str(word[0].replace(_HYPHEN, usual if known is None else known))

    return [_WORD.sub(mended, text).replace(_HYPHEN, "-") for text in texts]
