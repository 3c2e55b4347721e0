"""One column of an Excel workbook. Cells are added to a sheet's XML, and nothing else is touched.

openpyxl would write the workbook anew, without its charts, drop-downs and formulas' results.
"""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from lxml.etree import SubElement
from openpyxl.utils import column_index_from_string

from teachback.errors import UserError
from teachback.formats.office_zip import OfficeZip
from teachback.formats.original import Original
from teachback.formats.pieces import Contents, Passage, Piece, left
from teachback.formats.table import Sides, find_sides, letters, unclear_column
from teachback.formats.xml_tree import XML_SPACE, Element, beside, name_of

_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")
_ESCAPED = re.compile("_x(?!D[89A-F])([0-9A-F]{4})_", re.IGNORECASE)
_TO_ESCAPE = re.compile("[\0-\x08\v-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_LAST_COLUMN = 16_383


class _Cell(NamedTuple):
    element: Element
    text: str
    struck: str = ""  # its struck-out text, which would not be so in a translation


def read_xlsx(original: Original) -> Contents:
    book = _Book(original)
    titles = ", ".join(book.sheet_parts)
    sheets = [_Sheet(x, book) for x in book.sheet_parts if original.sheet in (None, x)]
    sheets = [each for each in sheets if each.rows] or sheets[:1]
    found = {each: find_sides(each.rows, original, is_delimited=False) for each in sheets}
    # Of several, those whose headers name the column, as for a corpus.
    chosen = {x: sides for x, sides in found.items() if sides and (sides.header or len(found) == 1)}
    if not chosen:
        if len(sheets) == 1:
            raise unclear_column(sheets[0].rows, original)
        raise UserError(f"{original.path}: give --sheet one of {titles}")
    pieces: list[Piece] = []
    for sheet in sheets:
        if sheet in chosen:
            pieces += sheet.pieces(chosen[sheet], f"{sheet.title}, " if len(sheets) > 1 else "")
        else:
            text = " ".join(" ".join(row) for row in sheet.rows.values())
            pieces += left(text, f"sheet {sheet.title}", "no header names the column")
    return Contents(pieces, book.zip.saved)


class _Book:
    def __init__(self, original: Original) -> None:
        self.original, self.zip = original, OfficeZip(original)
        root, parts = self.zip.root("xl/workbook.xml"), {}
        by_kind = dict.fromkeys(["sharedStrings", "styles"], root.makeelement("absent"))
        for link in self.zip.root("xl/_rels/workbook.xml.rels").iterfind("{*}Relationship"):
            name = posixpath.normpath(posixpath.join("/xl", link.get("Target", "")))[1:]
            if (kind := posixpath.basename(link.get("Type", ""))) == "worksheet":
                parts[link.get("Id")] = name
            elif kind in by_kind and name in self.zip.parts:
                by_kind[kind] = self.zip.root(name)
        self.sheet_parts = {
            sheet.get("name", ""): parts[link]
            for sheet in root.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link in parts
        }
        self._strings = list(map(_texts, by_kind["sharedStrings"].iterfind("{*}si")))
        styles = by_kind["styles"]
        fonts = {str(n) for n, x in enumerate(styles.iterfind("{*}fonts/*")) if _is_struck(x)}
        looks = enumerate(styles.iterfind("{*}cellXfs/*"))
        self._struck_styles = {str(n) for n, look in looks if look.get("fontId") in fonts}
        if "xl/calcChain.xml" in self.zip.parts:  # a formula may read the cells that we fill
            for calculation in root.iterfind("{*}calcPr"):
                calculation.set("fullCalcOnLoad", "1")

    def cell(self, element: Element) -> _Cell:
        text, struck = element.findtext("{*}v") or "", ""
        if element.get("t") == "inlineStr":
            text, struck = _texts(next(element.iterfind("{*}is"), element))
        elif element.get("t") == "s" and text:
            if not (text.strip().isdecimal() and len(text) < 10 and int(text) < len(self._strings)):
                raise self.original.damaged("a cell's text is missing")
            text, struck = self._strings[int(text)]
        if element.get("s") in self._struck_styles:
            struck += text
        return _Cell(element, text, struck)

    def has_struck_style(self, cell: _Cell) -> bool:
        return cell.element.get("s") in self._struck_styles


class _Sheet:
    def __init__(self, title: str, book: _Book) -> None:
        self.title, self._book, self._root = title, book, book.zip.root(book.sheet_parts[title])
        self._cells: dict[int, dict[int, _Cell]] = {}  # by row and column
        self.rows: dict[int, list[str]] = {}
        number = 0
        for row in self._root.iterfind("{*}sheetData/{*}row"):
            number = self._position(f"A{row.get('r', number + 1)}")[1]
            cells, column = self._cells.setdefault(number, {}), -1
            for each in row.iterfind("{*}c"):
                column = self._position(each.get("r"))[0] if each.get("r") else column + 1
                cells[column] = book.cell(each)
            if filled := {n: x.text for n, x in cells.items() if x.text.strip()}:
                self.rows[number] = [""] * (max(filled) + 1)
                for column, text in filled.items():
                    self.rows[number][column] = text

    def pieces(self, sides: Sides, prefix: str) -> Iterator[Piece]:
        if sides.is_new:
            sides = sides._replace(target=self._free_column(sides.target))
        merged = self._merged_rows(sides.target)

        def is_covered(row: int) -> bool:
            return bool(
                (before := bisect_right(merged, (row + 1,))) and row <= merged[before - 1][1]
            )

        if sides.is_new and sides.header and not is_covered(sides.header):
            self._put(sides.header, sides, self._book.original.direction.target)
        yield from sides.left(self.rows, prefix)
        wanted = set(sides.to_translate(self.rows))
        for number, cells in self._cells.items():
            if not (source := cells.get(sides.source)):
                continue
            place, target = prefix + sides.place(number), cells.get(sides.target)
            yield from left(source.struck, place, "struck out")
            if not source.text and source.element.get("t") != "str":
                formula = source.element.findtext("{*}f") or ""
                yield from left(formula, place, "a formula with no stored result")
            is_text = source.element.get("t") in ("s", "inlineStr", "str")
            if number not in wanted or not is_text or self._book.has_struck_style(source):
                continue
            if is_covered(number):
                yield from left(source.text, place, "the cell for its translation is merged")
            elif target and target.element.find("{*}f") is not None:
                yield from left(source.text, place, "the cell for its translation has a formula")
            else:
                yield Passage(source.text, place, partial(self._put, number, sides))

    def _free_column(self, first: int) -> int:
        """Past any formulas that show nothing."""
        used = (
            column + 1
            for cells in self._cells.values()
            for column, cell in cells.items()
            if column >= first and cell.element.find("{*}f") is not None
        )
        if (column := max(used, default=first)) > _LAST_COLUMN:
            raise UserError(f"{self._book.original.path} has no free column for the translation")
        return column

    def _merged_rows(self, column: int) -> list[tuple[int, int]]:
        """The ranges of rows in which another cell covers this column."""
        ranges = []
        for merge in self._root.iterfind("{*}mergeCells/{*}mergeCell"):
            corners = merge.get("ref", "").split(":")
            (start, top), (end, bottom) = self._position(corners[0]), self._position(corners[-1])
            if start <= column <= end:
                ranges.append((top + (start == column), bottom))
        return sorted(each for each in ranges if each[0] <= each[1])

    def _put(self, row: int, sides: Sides, text: str) -> None:
        """As an inline string, which is never taken for a formula."""
        cells = self._cells[row]
        source = cells[sides.source].element
        new = SubElement(source.getparent(), source.tag, r=f"{letters(sides.target)}{row}")
        old = cells[sides.target].element if sides.target in cells else None
        if style := (source if old is None else old).get("s"):
            new.set("s", style)
        new.set("t", "inlineStr")
        holder = SubElement(SubElement(new, beside(new, "is")), beside(new, "t"))
        holder.text = _TO_ESCAPE.sub(lambda x: f"_x{ord(x[0]):04X}_", text)
        holder.set(XML_SPACE, "preserve")
        if old is not None:
            old.getparent().replace(old, new)
        elif later := [column for column in cells if column > sides.target]:
            cells[min(later)].element.addprevious(new)
        else:
            cells[max(cells)].element.addnext(new)
        new.getparent().attrib.pop("spans", None)  # a hint, which may no longer hold
        extent = next(self._root.iterchildren("{*}dimension", "{*}sheetData"))
        if corners := _REFERENCE.findall(extent.get("ref", "")):
            (first, top), (last, bottom) = corners[0], corners[-1]
            columns = sorted([first, last, letters(sides.target)], key=column_index_from_string)
            extent.set("ref", f"{columns[0]}{top}:{columns[-1]}{bottom}")

    def _position(self, reference: str) -> tuple[int, int]:
        if not (found := _REFERENCE.fullmatch(reference)):
            raise self._book.original.damaged(f"{reference[:20]!r} names no cell")
        return column_index_from_string(found[1]) - 1, int(found[2])


def _texts(string: Element) -> tuple[str, str]:
    """What stands, and what is struck out. Phonetic guides are neither."""
    texts = {False: "", True: ""}
    for child in string.iterchildren("{*}t", "{*}r"):
        text = child.text if name_of(child) == "t" else child.findtext("{*}t")
        texts[any(map(_is_struck, child.iterfind("{*}rPr")))] += text or ""
    stands, struck = (_ESCAPED.sub(lambda x: chr(int(x[1], 16)), x) for x in texts.values())
    return stands, struck


def _is_struck(font: Element) -> bool:
    return any(each.get("val") not in ("0", "false") for each in font.iterfind("{*}strike"))
