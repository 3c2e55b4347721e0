"""Some lines as a document in most of the formats that `translate` takes."""

import json
from collections.abc import Callable
from html import escape
from pathlib import Path

import docx
import openpyxl
import polib
import pptx

Write = Callable[[list[str], Path], None]


def _text(form: str, head: str = "", foot: str = "", quote: Callable[[str], str] = str) -> Write:
    def write(lines: list[str], path: Path) -> None:
        body = (form.format(number=x, line=quote(line)) for x, line in enumerate(lines, 1))
        path.write_text(head + "".join(body) + foot, encoding="utf-8")

    return write


def _json(lines: list[str], path: Path) -> None:
    path.write_text(json.dumps({f"key{number}": line for number, line in enumerate(lines)}))


def _po(lines: list[str], path: Path) -> None:
    catalogue = polib.POFile()
    catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
    catalogue.extend(polib.POEntry(msgid=line) for line in lines)
    catalogue.save(str(path))


def _docx(lines: list[str], path: Path) -> None:
    document = docx.Document()
    for line in lines:
        document.add_paragraph(line)
    document.save(str(path))


def _pptx(lines: list[str], path: Path) -> None:
    slides = pptx.Presentation()
    for start in range(0, len(lines), 10):
        slide = slides.slides.add_slide(slides.slide_layouts[1])
        slide.placeholders[1].text = "\n".join(lines[start : start + 10])
    slides.save(str(path))


def _xlsx(lines: list[str], path: Path) -> None:
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append([line])
    book.save(path)


WRITERS: dict[str, Write] = {
    "txt": _text("{line}\n"),
    "md": _text("{line}\n\n"),
    "srt": _text("{number}\n00:00:01,000 --> 00:00:02,000\n{line}\n\n"),
    "usfm": _text("\\v {number} {line}\n", "\\id GEN\n\\c 1\n\\p\n"),
    "html": _text("<p>{line}</p>\n", "<!doctype html><body>\n", "</body>\n", escape),
    "xml": _text(
        '<string name="s{number}">{line}</string>\n', "<resources>", "</resources>", escape
    ),
    "xliff": _text(
        '<trans-unit id="{number}"><source>{line}</source></trans-unit>\n',
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file><body>\n',
        "</body></file></xliff>\n",
        escape,
    ),
    "json": _json,
    "po": _po,
    "docx": _docx,
    "pptx": _pptx,
    "xlsx": _xlsx,
}
