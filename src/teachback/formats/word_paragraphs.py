"""The passages of a paragraph of runs, in Word's own markup or in that of its drawings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from itertools import groupby
from typing import NamedTuple

import regex
from lxml import etree

from teachback.corpus.scripts import UNSPACED_CLASS
from teachback.formats.pieces import LETTER, Left, Passage, Piece, left
from teachback.formats.xml_tree import XML_SPACE, Element, allowed, beside, name_of
from teachback.translation.text.spans import ARGUMENT, BREAK, FORMAT, MARK, MARKS, TAG, WORD

_SOFT = WORD  # a TAG that gives way to the end of a word that it is inside
_STRONGEST_FIRST = BREAK + ARGUMENT + TAG + _SOFT + FORMAT
# What a paragraph may hold besides text, and what that is to the sentence around it.
_MARK_OF = {
    **dict.fromkeys(["tab", "ptab", "br", "cr"], BREAK),
    **dict.fromkeys(["drawing", "pict", "object", "sym", "AlternateContent"], ARGUMENT),
    **dict.fromkeys(["oMath", "fld"], ARGUMENT),
    **dict.fromkeys(["footnoteReference", "endnoteReference", "fldChar", "noBreakHyphen"], TAG),
}
_NOT_FORMATTING = {"lang", "noProof", "dirty", "err"}
_FIELDS_OF_TEXT = re.compile(r"\s*(?:HYPERLINK|TOC|INDEX|REF|STYLEREF|FORMTEXT)\b", re.IGNORECASE)
_IN_A_WORD = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED_CLASS}]]"
_INSIDE_A_WORD = regex.compile(rf"(?V1)(?<={_IN_A_WORD})(?:[{FORMAT}{_SOFT}]++{_IN_A_WORD}++)++")
_LAST_NUMBER = regex.compile(r"(?r)\d[\d.,]*")
_LONGEST_EXPONENT = 3  # in letters
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_NOTE_NUMBER = regex.compile(r"(?<![\p{L}\p{N}])[⁰¹²³⁴-⁹]++")  # or a verse's
_DELETIONS, _INSERTIONS = {"del", "moveFrom"}, {"ins", "moveTo"}


class _Role(StrEnum):
    """Of some text. The values of those that are left are the reasons."""

    LIVE = "live"
    ASIDE = "aside"  # shown, but no part of the sentence around it: struck out, or small print
    EXPONENT = "exponent"  # or an index, or the number of a verse
    FIELD = "a field, which Word fills in"
    HIDDEN = "hidden"
    DELETED = "deleted in a tracked change"
    GUIDE = "a phonetic guide"


_MARK_OF_OTHER_TEXT = {_Role.LIVE: BREAK, _Role.ASIDE: _SOFT, _Role.FIELD: ARGUMENT}


class _Item(NamedTuple):
    element: Element
    role: _Role | None = None  # None for what is not text, such as a tab
    is_link: bool = False


@dataclass
class _Stretch:
    """Neighbouring runs that look alike. Word starts a run at every edit."""

    mark: str  # between it and the stretch before
    is_link: bool
    elements: list[Element] = field(default_factory=list)
    base: str = ""  # a number at its end, which stays with the exponent after it

    @property
    def text(self) -> str:
        return "".join(each.text or "" for each in self.elements).removesuffix(self.base)


class Styles:
    """A style can hide text, or strike it out, as the run's own properties can."""

    def __init__(self, root: Element | None) -> None:
        styles = [] if root is None else root.iterfind("{*}style")
        self._styles = {_value(each, "styleId"): each for each in styles}

    def properties(self, run: Element, paragraph_style: Element | None) -> set[str]:
        """The names of those that are on."""
        chain = [run]
        for link in (run.find("{*}rPr/{*}rStyle"), paragraph_style):
            while link is not None and (style := self._styles.get(_value(link))) is not None:
                if style in chain:
                    break
                chain.append(style)
                link = style.find("{*}basedOn")
        found = {name_of(x): _value(x) for each in chain[::-1] for x in each.iterfind("{*}rPr/*")}
        for drawn in run.iterfind("{*}rPr"):  # a drawing's are attributes
            found |= drawn.attrib
        off = ("0", "false", "off", "baseline", "noStrike")
        return {name for name, value in found.items() if value not in off}


def paragraph_pieces(paragraph: Element, styles: Styles, place: str) -> Iterator[Piece]:
    """Text that is not live never shares a sentence with text that is, so none changes its role."""
    items = list(_items(paragraph, styles))
    for role, own in groupby(items, key=lambda item: item.role):
        if role not in (None, _Role.LIVE, _Role.ASIDE, _Role.EXPONENT):
            yield from left("".join(x.element.text or "" for x in own), place, str(role))
    for role in (_Role.LIVE, _Role.ASIDE):
        stretches = _stretches(items, role)
        if MARK.search(text := "".join(each.text for each in stretches)):
            yield Left(text, place, "has Unicode noncharacters")
        elif LETTER.search(text):
            put = partial(_put, stretches, marked := _marked(stretches))
            shown = "".join(map(_shown, items)) if role == _Role.LIVE else None
            yield Passage(marked, place, put, shown=shown and _NOTE_NUMBER.sub("", shown))


def _shown(item: _Item) -> str:
    text, name = item.element.text or "", name_of(item.element)
    if item.role is None:
        return "-" if name == "noBreakHyphen" else BREAK * (_MARK_OF[name] == BREAK)
    if item.role == _Role.EXPONENT:
        position = item.element.getparent().find("{*}rPr/{*}vertAlign")
        is_index = position is not None and _value(position) == "subscript"
        return text if is_index else text.translate(_RAISED)
    return text if item.role in (_Role.LIVE, _Role.FIELD) else ""


def _items(paragraph: Element, styles: Styles) -> Iterator[_Item]:
    fields: list[str] = []  # the instructions of those that are open
    style = paragraph.find("{*}pPr/{*}pStyle")
    outside = list(paragraph.iterancestors("{*}sdt", "{*}del", "{*}moveFrom"))
    for node, around in _runs(paragraph, outside):
        names = set(map(name_of, around))
        for child in node.iterchildren(etree.Element) if name_of(node) == "r" else [node]:
            name, step = name_of(child), _value(child, "fldCharType")
            if step == "begin":
                fields.append("")
            elif step == "end":
                del fields[-1:]
            elif name == "instrText" and fields:
                fields[-1] = (fields[-1] + (child.text or ""))[:100]
            if name in ("t", "delText"):
                is_link = bool(fields or names & {"hyperlink", "fldSimple"} or _link(node))
                look, text = styles.properties(node, style), child.text or ""
                is_field = (is_link and text.isdigit()) or _is_filled_in(around, fields)
                yield _Item(child, _role(text, names, look, is_field), is_link)
            elif name in _MARK_OF and not names & _DELETIONS:
                yield _Item(child)


def _runs(parent: Element, around: list[Element]) -> Iterator[tuple[Element, list[Element]]]:
    """With the elements around each. A text box has paragraphs of its own."""
    for child in parent.iterchildren(etree.Element):
        if (name := name_of(child)) in ("r", "br", "fld", "oMath"):
            yield child, around
            for ruby in child.iterfind("{*}ruby"):
                yield from _runs(ruby, around)
        elif name not in ("p", "pPr"):
            yield from _runs(child, [*around, child])


def _is_filled_in(around: list[Element], fields: list[str]) -> bool:
    """Word writes such text anew, so any words of the sentence that went there would be lost."""
    instructions = fields[-1:] + [_value(x, "instr") for x in around if name_of(x) == "fldSimple"]
    bindings = (x.find("{*}sdtPr/{*}dataBinding") for x in around if name_of(x) == "sdt")
    is_bound = any(each is not None for each in bindings)
    return is_bound or not all(map(_FIELDS_OF_TEXT.match, instructions))


def _role(text: str, around: set[str], look: set[str], is_field: bool) -> _Role:
    if around & _DELETIONS:
        return _Role.DELETED
    if "vanish" in look:
        return _Role.HIDDEN
    if "rt" in around:
        return _Role.GUIDE
    if is_field:
        return _Role.FIELD
    if look & {"vertAlign", "baseline"}:
        return _Role.EXPONENT if len(LETTER.findall(text)) <= _LONGEST_EXPONENT else _Role.ASIDE
    return _Role.ASIDE if look & {"strike", "dstrike"} else _Role.LIVE


def _stretches(items: list[_Item], wanted: _Role) -> list[_Stretch]:
    stretches: list[_Stretch] = []
    between, last_run = set[str](), None
    for element, role, is_link in items:
        if role is None:
            between.add(_MARK_OF[name_of(element)])
        elif role == wanted:
            between.update(_change(last_run, last_run := element.getparent()))
            if between:
                mark = min(between, key=_STRONGEST_FIRST.index) if stretches else ""
                stretches.append(_Stretch(mark, is_link))
            stretches[-1].elements.append(element)
            between = set()
        elif role == _Role.EXPONENT:
            if stretches and not between and (base := _LAST_NUMBER.match(stretches[-1].text)):
                stretches[-1].base = base[0]
                between.add(ARGUMENT)
            between.add(TAG)
        else:
            between.update(_MARK_OF_OTHER_TEXT.get(role, ""))
    return stretches


def _change(last: Element | None, run: Element) -> str:
    """The mark, if any, for going from one run to the next."""
    if last is None:
        return TAG
    if last.getparent() is not run.getparent():
        return _SOFT if _INSERTIONS & {name_of(x.getparent()) for x in (last, run)} else TAG
    if _link(last) != _link(run):
        return TAG
    return FORMAT if _look(last) != _look(run) else ""


def _link(run: Element) -> list[list[str]]:
    """In a drawing, it is among a run's properties."""
    return [each.values() for each in run.iterfind("{*}rPr/{*}hlinkClick")]


def _look(run: Element) -> list[object]:
    drawn = [item for each in run.iterfind("{*}rPr") for item in each.items()]
    own = [(name_of(each), dict(each.attrib)) for each in run.iterfind("{*}rPr/*")]
    return [each for each in (*drawn, *own) if each[0] not in _NOT_FORMATTING]


def _marked(stretches: list[_Stretch]) -> str:
    """A word is shown to the model whole, so it takes the formatting of its first letter."""
    text = "".join(each.mark + each.text for each in stretches)
    whole = _INSIDE_A_WORD.sub(lambda x: MARK.sub("", x[0]) + "".join(MARK.findall(x[0])), text)
    return str(whole).replace(_SOFT, TAG)


def _put(stretches: list[_Stretch], source: str, translation: str) -> None:
    """Changes of font that were given up come late, so they are counted apart from other marks."""
    if translation == source:
        return
    starts = {
        is_format: iter(
            [n for n, x in enumerate(stretches) if n and (x.mark == FORMAT) == is_format]
        )
        for is_format in (True, False)
    }
    texts, current = [""] * len(stretches), 0
    for piece in re.split(f"([{MARKS}])", allowed(translation)):
        if MARK.fullmatch(piece):
            current = max(current, next(starts[piece == FORMAT]))
        else:
            texts[current] += piece
    for stretch, text in zip(stretches, texts, strict=True):
        if stretch.is_link and stretch.mark not in (FORMAT, _SOFT) and not text.strip():
            text += stretch.text  # or there would be nothing to click on
        text += stretch.base
        for element in stretch.elements:
            element.text, text = text, ""
            if "wordprocessingml" in element.tag:
                element.set(XML_SPACE, "preserve")


def _value(element: Element, key: str = "val") -> str:
    return str(element.get(beside(element, key), ""))
