"""What holds for every format, on documents that are drawn at random.

A writer draws a document, and with `done` the same one with its translations copied in.
"""

import io
import json
import random
import re
from collections import Counter
from xml.etree import ElementTree

import cmarkgfm
import lxml.html
import pptx
import pytest
import usfmtc
from cmarkgfm.cmark import Options

from support.documents import each_line, translated, unzipped, zipped
from support.drawn_documents import WORD, drawn, each_format
from support.events import Listener
from support.models import EN_HA
from support.mutation import FUZZ, mutations
from support.translating import losing_stand_ins
from teachback.errors import UserError
from teachback.formats import suffixes
from teachback.formats.original import Original
from teachback.formats.pieces import Left
from teachback.serving.passages import translate_contents
from teachback.translation.text.spans import MARK


def read(path, content):
    path.write_bytes(content)
    return suffixes.reader_of(original := Original(path, EN_HA))(original)


def comparable(content):
    if not content.startswith(b"PK"):
        return content.decode()
    parts = (x for name, x in unzipped(content).items() if name.endswith((".xml", ".rels")))
    return "".join(map(ElementTree.canonicalize, parts))


@each_format
def test_a_document_gains_its_translations_and_nothing_else(tmp_path, name):
    for seed in range(40 * FUZZ):
        contents = read(tmp_path / name, drawn(name, seed)[0])
        translate_contents(contents, each_line(str), Listener())
        assert comparable(contents.saved()) == comparable(drawn(name, seed, done=True)[0]), seed


@each_format
def test_every_word_is_translated_or_counted_as_left(tmp_path, name):
    review = each_line(lambda line: WORD.sub(lambda word: word[0].upper(), line))
    for seed in range(40 * FUZZ):
        content, present = drawn(name, seed)
        contents = read(tmp_path / name, content)
        tally = translate_contents(contents, review, Listener())

        changed = re.findall(WORD.pattern.upper(), comparable(contents.saved()))
        kept = " ".join(each.text for each in contents.pieces if isinstance(each, Left))
        assert Counter([*map(str.lower, changed), *WORD.findall(kept)]) == Counter(present), seed
        counted = tally.translated + tally.already_translated + len(tally.left)
        assert counted == sum(bool(MARK.sub("", x.text).strip()) for x in contents.pieces), seed


def skeleton(root):
    shown = ("alt", "title")
    return [
        (x.tag, len(x), {key: value for key, value in x.attrib.items() if key not in shown})
        for x in root.iter()
    ]


def html_structure(text):
    return skeleton(lxml.html.document_fromstring(text))


def markdown_structure(content):
    """By GitHub's own parser, which knows no front matter."""
    text = re.sub(r"(?s)\A---.*?\n---", "", content.decode())
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    return html_structure(cmarkgfm.github_flavored_markdown_to_html(text, options))


def json_structure(value):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return [(key, json_structure(each)) for key, each in items]
    return re.findall(r"\{\{n\}\}|\$t\(a\.b\)|\|", value) if isinstance(value, str) else value


def slide_structure(content):
    (slide,) = pptx.Presentation(io.BytesIO(content)).slides
    links = slide.element.xpath("//a:r[a:rPr/a:hlinkClick]")
    assert all(each.text.strip() for each in links)
    return skeleton(slide.element), skeleton(slide.notes_slide.element)


def usfm_structure(content):
    """By the reference parser of USFM's committee."""
    return skeleton(usfmtc.USX.fromUsfm(content.decode()).getroot())


STRUCTURES = {
    "a.html": lambda content: html_structure(content.decode()),
    "a.md": markdown_structure,
    "a.json": lambda content: json_structure(json.loads(content)),
    "a.xml": lambda content: skeleton(ElementTree.fromstring(content)),
    "a.pptx": slide_structure,
    "a.usfm": usfm_structure,
}
SIGNS = [*"*_`[]<>&#|\\\"'~{}@-", "1.", "**", "<b>", "]]>", "---", "\\v 1"]


@pytest.mark.parametrize("name", STRUCTURES)
def test_another_reader_finds_the_same_structure_whatever_the_model_writes(tmp_path, name):
    def errs(text):
        """It may write markup, lose its stand-ins, or turn its words round."""
        words = (losing_stand_ins(text) if chance.random() < 0.3 else text).split()
        words.insert(chance.randint(0, len(words)), chance.choice([*SIGNS, *["kare"] * 9]))
        return " ".join(words[:: chance.choice([1, 1, -1])])

    for seed in range(20 * FUZZ):
        chance, (content, _) = random.Random(seed), drawn(name, seed)
        out, tally = translated(tmp_path / name, content, errs)
        assert tally.translated or tally.left, seed
        assert STRUCTURES[name](out.read_bytes()) == STRUCTURES[name](content), seed


FRAGMENTS = [
    *(each.encode() for each in '"<>&\\\n\r\t;,|0\0\ufdd1\ufdd4\ufeff'),
    *(b"\xff", b"-->", b"<![x", b"&#0;", b"&a;", b"<!-- a -->", b"<?a?>", b"9" * 30, b"\\777"),
    *(b'msgid_plural "a"', b"msgstr[0]", b'<sm translate="no"/>', b"<w:r/>", b'<c t="s"/>'),
]


@each_format
def test_a_damaged_document_is_translated_or_refused(tmp_path, name):
    for document in range(5):
        content, _ = drawn(name, document)
        cases = list(mutations(content, 12, FRAGMENTS))
        if content.startswith(b"PK"):  # a zip's checksums would hide all damage from the parser
            parts = unzipped(content)
            for part, xml in parts.items():
                if name == "a.pptx" and not re.search(r"(?:/slide1|presentation)\.xml", part):
                    continue
                damaged = mutations(xml, 12, FRAGMENTS)
                cases += [(seed, zipped(parts | {part: each})) for seed, each in damaged]
        for seed, damaged in cases:
            try:
                contents = read(tmp_path / name, damaged)
            except UserError as error:
                assert "\n" not in str(error), (document, seed)  # noqa: PT017
                continue
            translate_contents(contents, each_line(str.upper), Listener())
            saved = contents.saved()
            if name not in ("a.csv", "a.xlsx"):  # with no header, either column may be next
                read(tmp_path / name, saved)
