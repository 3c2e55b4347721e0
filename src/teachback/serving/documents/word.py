"""Word's .docx. Only the text of its runs changes, in the body, notes, headers and text boxes."""

import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import regex
from lxml import etree

from teachback.serving.documents.document import Document, Passage
from teachback.translation.text.spans import ARGUMENT, BREAK, FORMAT, MARK, MARKS, TAG

Element = Any

_PARTS = re.compile(r"word/(document|header|footer|footnotes|endnotes|comments)\d*\.xml")
# What a run may hold besides text, and what that is to the sentence around it.
_IN_A_RUN = {
    **dict.fromkeys(["tab", "ptab", "br", "cr"], BREAK),
    **dict.fromkeys(["drawing", "pict", "object", "sym", "AlternateContent"], ARGUMENT),
    **dict.fromkeys(["footnoteReference", "endnoteReference", "fldChar", "noBreakHyphen"], TAG),
}
_STRONGEST_FIRST = BREAK + ARGUMENT + TAG + FORMAT
_NOT_FORMATTING = {"lang", "noProof"}
_INSIDE_A_WORD = regex.compile(
    rf"(?<=\p{{LC}})({FORMAT}[\p{{LC}}\p{{M}}{FORMAT}]*[\p{{LC}}\p{{M}}])"
)
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


@dataclass
class _Stretch:
    """Neighbouring runs that look alike. Word starts a run at every edit."""

    mark: str  # between it and the stretch before
    is_link: bool
    texts: list[Element] = field(default_factory=list)

    @property
    def text(self) -> str:
        return str(MARK.sub("", "".join(each.text or "" for each in self.texts)))


def translate_docx(document: Document, out: Path) -> None:
    with document.open_zip() as archive:
        names = sorted(filter(_PARTS.fullmatch, archive.namelist()))
        if not any(name.startswith("word/document") for name in names):
            raise document.damaged("it has no word/document.xml")
        roots = {name: document.parse_xml(archive.read(name)) for name in names}
        paragraphs = {
            f"{Path(name).stem}, paragraph {number}": stretches
            for name, root in roots.items()
            for number, paragraph in enumerate(root.iter(f"{_namespace(root)}p"), 1)
            if (stretches := _stretches(paragraph))
        }
        passages = [Passage(_marked(each), place) for place, each in paragraphs.items()]
        for stretches, text in zip(paragraphs.values(), document.translate(passages), strict=True):
            _distribute(text, stretches)
        with zipfile.ZipFile(out, "w") as written:
            for member in archive.infolist():
                content = archive.read(member)
                if (root := roots.get(member.filename)) is not None:
                    content = etree.tostring(root, encoding="UTF-8", standalone=True)
                written.writestr(member, content)


def _stretches(paragraph: Element) -> list[_Stretch]:
    w = _namespace(paragraph)
    stretches: list[_Stretch] = []
    between, look, parent, open_fields = set[str](), None, None, 0
    for run in paragraph.iter(f"{w}r", "{*}oMath"):
        if next(run.iterancestors(f"{w}p")) is not paragraph:  # it is in a text box
            continue
        if run.tag != f"{w}r":
            between.add(ARGUMENT)
            continue
        for child in run.iterchildren(etree.Element):
            name = etree.QName(child).localname
            open_fields += {"begin": 1, "end": -1}.get(child.get(f"{w}fldCharType"), 0)
            is_link = open_fields > 0 or run.getparent().tag in (f"{w}hyperlink", f"{w}fldSimple")
            if name != "t":
                between.update(_IN_A_RUN.get(name, ""))
            elif is_link and (child.text or "").isdigit():  # a page number, which Word rewrites
                between.add(ARGUMENT)
            else:
                between.update(FORMAT if _look(run) != look else "")
                between.update(TAG if run.getparent() is not parent else "")
                if between:
                    mark = min(between, key=_STRONGEST_FIRST.index) if stretches else ""
                    stretches.append(_Stretch(mark, is_link))
                stretches[-1].texts.append(child)
                between, look, parent = set(), _look(run), run.getparent()
    return stretches


def _look(run: Element) -> list[object]:
    properties = run.iterfind("{*}rPr/*")
    return [
        (x.tag, dict(x.attrib))
        for x in properties
        if etree.QName(x).localname not in _NOT_FORMATTING
    ]


def _marked(stretches: list[_Stretch]) -> str:
    """A word is shown to the model whole, so it takes the formatting of its first letter."""
    text = "".join(each.mark + each.text for each in stretches)
    return str(
        _INSIDE_A_WORD.sub(lambda x: x[0].replace(FORMAT, "") + FORMAT * x[0].count(FORMAT), text)
    )


def _distribute(translation: str, stretches: list[_Stretch]) -> None:
    """Changes of font that were given up come late, so they are counted apart from other marks."""
    starts = {
        is_format: iter(
            [n for n, x in enumerate(stretches) if n and (x.mark == FORMAT) == is_format]
        )
        for is_format in (True, False)
    }
    texts, current = [""] * len(stretches), 0
    for piece in re.split(f"([{MARKS}])", translation):
        if MARK.fullmatch(piece):
            current = max(current, next(starts[piece == FORMAT]))
        else:
            texts[current] += piece
    for stretch, text in zip(stretches, texts, strict=True):
        if stretch.is_link and stretch.mark != FORMAT and not text.strip():  # nothing to click on
            text += stretch.text
        for element in stretch.texts:
            element.text, text = text, ""
            element.set(_XML_SPACE, "preserve")


def _namespace(element: Element) -> str:
    return f"{{{etree.QName(element).namespace}}}"
