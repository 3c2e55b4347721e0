"""What CSV, TSV and spreadsheets share: rows of cells, perhaps under a title and a header."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from teachback.corpus.filters.swapped_sides import look_swapped
from teachback.corpus.readers.broken_rows import FilledRow, with_breaks_found
from teachback.corpus.readers.columns import TableHead, score_filter, usual_width
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.headings import Cells
from teachback.corpus.readers.review import TICK, ReviewColumns
from teachback.corpus.readers.segments import BLANK, HEADING, MALFORMED, Request, Segment, Segments
from teachback.errors import UserError

FIRST_ROWS = 200

# The line or row at which each begins, and its cells.
Rows = Iterable[tuple[int, Cells]]


def filled_rows(rows: Rows) -> Iterator[FilledRow]:
    empty = 0
    for number, cells in rows:
        if "".join(cells).strip():
            yield FilledRow(number, cells, empty)
            empty = 0
        else:
            empty += 1


def read_table(
    rows: Rows, where: str, document: Document, request: Request, is_delimited: bool
) -> Segments:
    """In delimited text, a stray separator or line break shifts a row's cells."""
    filled = filled_rows(rows)
    if not (first := list(islice(filled, FIRST_ROWS))):
        return
    table = TableHead([row.cells for row in first], document, request)
    columns = table.columns()
    body = first if columns.header is None else first[columns.header + 1 :]
    width, header = usual_width(row.cells for row in body), None
    if columns.header is not None:
        header = first[columns.header].cells
        # Beyond the header, only a separator that ends every row is harmless.
        is_padded = not any("".join(row.cells[len(header) :]).strip() for row in body)
        width = max(width, len(header)) if is_padded else len(header)
        for title in first[: columns.header]:
            if not table.is_title(title.cells, columns):
                raise _second_table(where, first[columns.header].number)
            yield Segment((" ".join(title.cells),), where, title.number, HEADING)
        if request.columns and all(isinstance(each, int) for each in request.columns):
            request.note(f"{where} {first[columns.header].number} is taken for the header")
    elif len(columns.text) > 1 and not request.settings.columns:
        sides = zip(request.languages, columns.text, strict=True)
        reading = ", ".join(f"{language} from column {column + 1}" for language, column in sides)
        if look_swapped([columns.pick(row.cells) for row in body], request.languages):
            raise table.unclear(f"it has no header, and does not read as {reading}", body[0].cells)
        request.note(f"{document.name} has no header; reading {reading}")
    review = ReviewColumns.among(header or [], translation=max(columns.text))
    if review and not review.can_tell:
        request.note(
            f"{document.name} does not show which rows were reviewed, so all are used; "
            f"to choose, add a column headed {TICK} and put an x in it"
        )

    find_fault = score_filter(request.settings.score, header or [], width, document.name)
    headings = {cell.strip() for cell in header or ()} - {""}
    if is_delimited:
        marked = with_breaks_found(body, filled, width, columns.text)
    else:
        marked = ((row, False) for row in chain(body, filled))
    for (number, cells, empty_rows), is_piece in marked:
        has_wrong_width = len(cells) > width or (header is None and len(cells) < width)
        for empty in range(number - empty_rows, number):  # another file may be aligned with this
            yield Segment(columns.pick([]), where, empty, BLANK)
        if cells == header:  # files that were joined end to end repeat it
            yield Segment((" ".join(cells),), where, number, HEADING)
        elif is_piece or (is_delimited and has_wrong_width):
            yield Segment(tuple(cells), where, number, MALFORMED)
        else:
            texts = columns.pick(cells)
            if texts[0] in headings and len(headings.intersection(cells)) == len(headings) > 1:
                raise _second_table(where, number)
            segment = Segment(texts, where, number, find_fault(cells))
            yield review.judged(segment, cells, request.keeps_tags) if review else segment


def _second_table(where: str, number: int) -> UserError:
    return UserError(
        f"{where} {number} is a header, and the rows above it may have their columns in another "
        "order. Remove it, or the rows above it, or split the file there"
    )
