"""What holds for every format, on documents that are drawn at random.

A writer draws a document, and with `done` the same one with its translations copied in.
"""

import random
import re
from collections import Counter
from itertools import count
from xml.etree import ElementTree

import pytest

from support.documents import each_line, run, text_cell, unzipped, word_file, workbook_file, zipped
from support.events import Listener
from support.models import EN_HA
from support.mutation import FUZZ, mutations
from teachback.errors import UserError
from teachback.formats import suffixes
from teachback.formats.html import read_html
from teachback.formats.original import Original
from teachback.formats.pieces import Left
from teachback.serving.passages import translate_contents
from teachback.translation.text.spans import MARK

WORD = re.compile("wo[a-j]+rd")


class Draw(random.Random):
    """No word is drawn twice, so each can be followed."""

    def __init__(self, seed):
        super().__init__(seed)
        self.words, self.newline = [], self.choice(["\n", "\r\n"])

    def text(self, *oddities):
        for _ in range(size := self.randint(1, 3)):
            self.words.append(f"wo{''.join('abcdefghij'[int(x)] for x in str(len(self.words)))}rd")
        between = self.choice([" ", ", ", " ɓ ", " 5 ", *oddities])
        return between.join(self.words[-size:])

    def some(self, make, between=""):
        return between.join(make() for _ in range(self.randint(1, 5)))


def plain(draw, done):
    def line():
        return draw.choice(["", "  ", "\n"]) + draw.text("\t") + draw.choice(["", " ", "\r"])

    return draw.some(line, draw.newline)


def subtitles(draw, done, head=""):
    def line():
        return draw.choice(["", "- ", " ", "\n", " \n", "ADA: ", "<i>"]) + draw.text()

    def cue():
        return f"{draw.randrange(99)}\n00:00:01.000 --> 00:00:02.000\n" + draw.some(line, "\n")

    return (head + draw.some(cue, "\n\n")).replace("\n", draw.newline)


def po(draw, done):
    def entry():
        text = draw.text(r" \" ", r"\t", r" \\ ", r"\033[1m", " %s ", " % d ", r"\a")
        is_finished, flags = draw.random() < 0.3, draw.choice([[], ["c-format"]])
        flags = ["fuzzy"] * (done and not is_finished) + flags
        comments = draw.choice(["", "#: a.c:1\n", '#~ msgid "a"\n#~ msgstr "b"\n\n'])
        comments += f"#, {', '.join(flags)}\n" * bool(flags)
        translation = r"kare\x1b" if is_finished else text * done
        return f'{comments}msgid ""\n"{text}"\nmsgstr "{translation}"\n'

    header = 'msgid ""\nmsgstr "Language: ha\\nContent-Type: text/plain; charset=UTF-8\\n"\n\n'
    return (header + draw.some(entry, "\n")).replace("\n", draw.newline)


def xliff(draw, done):
    def unit():
        inline = ["{}", '<g id="1">{}</g>', '{}<x id="2"/>', '<mrk mtype="protected">{}</mrk>5']
        source = draw.some(lambda: draw.choice(inline).format(draw.text(" &amp; ")), " ")
        kind = draw.choice(["new", "empty", "finished", "no"])
        target = {"empty": "<target/>", "finished": "<target>kare</target>"}.get(kind, "")
        if done and kind in ("new", "empty"):
            state = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
            target = f"<target {state}>{source}</target>"
        says = ' translate="no"' * (kind == "no")
        return f"<trans-unit{says}><source>{source}</source>{target}<!-- a --></trans-unit>\n"

    file = f'<file source-language="en" target-language="ha">{draw.some(unit)}</file>'
    text = draw.choice(["", "\ufeff", "<?xml version='1.0' encoding='utf-8'?>\n"])
    text += f'<xliff version="1.2">{file}</xliff>\n'
    return text.replace("\n", draw.newline)


def delimited(draw, done):
    delimiter, numbers = draw.choice(",;|"), count()

    def cell(text):
        return '"{}"'.format(text.replace('"', '""')) if set(text) & {delimiter, *'"\n'} else text

    def row():
        source = draw.text(' " ', "\n", ";")
        target = "kare" if draw.random() < 0.3 else source * done
        return delimiter.join([f'"{next(numbers)}"', cell(source), cell(target)])

    title = [draw.text().split()[0].strip(","), ""] if draw.random() < 0.5 else []
    del draw.words[bool(title) :]
    rows = [*title, delimiter.join(["id", "en", "ha"]), draw.some(row, draw.newline)]
    return draw.newline.join(rows) + draw.choice(["", draw.newline])


def workbook(draw, done):
    rows, merged = {1: text_cell("A1", "en") + text_cell("C1", "ha")}, ""
    for n in sorted(draw.sample(range(2, 1 << 20), draw.randint(1, 6))):
        text, kind = draw.text(" &amp; ", "\n"), draw.choice(["new", "finished", "merged"])
        formula = f'<c r="A{n}" t="str"><f>Z1</f><v>{text}</v></c>'
        target = {"new": text * done, "finished": "kare"}.get(kind)
        rows[n] = draw.choice([text_cell(f"A{n}", text), formula])
        rows[n] += text_cell(f"C{n}", target) * bool(target) + f'<c r="D{n}"><v>6</v></c>'
        merged += f'<mergeCell ref="A{n}:C{n}"/>' * (kind == "merged")
    return workbook_file(rows, f"<mergeCells>{merged}</mergeCells>")


def word(draw, done):
    looks = ["", "", "<w:b/>", "<w:vanish/>", "<w:strike/>", '<w:vertAlign w:val="subscript"/>']
    around = [
        *["{}", "{}", "{}<w:r><w:tab/></w:r>", "<w:hyperlink>{}</w:hyperlink>"],
        *["<w:ins>{}</w:ins>", "<w:moveFrom>{}</w:moveFrom>"],
        '<w:fldSimple w:instr="DATE">{}</w:fldSimple>',
        "<w:r><w:pict><w:txbxContent><w:p>{}</w:p></w:txbxContent></w:pict></w:r>",
    ]

    def some_run():
        return draw.choice(around).format(run(f"{draw.text()} ", draw.choice(looks)))

    return word_file(*(draw.some(some_run) for _ in range(draw.randint(1, 4))))


def page(draw, done):
    def element():
        forms = ["{} ", "<p>\n{}", "<b>{}</b>", "<img alt='{}'>", "<pre>{}</pre>", "<li>{}</ul>"]
        forms += ["<i translate=no>{}</i>", "<!-- a -->{}<br/>", "<script>{}</script>"]
        return draw.choice(forms).format(draw.text(" &amp; ", "&nbsp;", "\n"))

    return draw.some(lambda: draw.some(element), draw.newline)


WRITERS = {
    "a.txt": plain,
    "a.srt": subtitles,
    "a.vtt": lambda draw, done: subtitles(draw, done, "WEBVTT\n\nNOTE a\n\n"),
    "a.po": po,
    "a.xlf": xliff,
    "a.csv": delimited,
    "a.xlsx": workbook,
    "a.docx": word,
    "a.html": page,
}
each_format = pytest.mark.parametrize("name", WRITERS)


def drawn(name, seed, done=False):
    content = WRITERS[name](draw := Draw(seed), done)
    return content.encode() if isinstance(content, str) else content, draw.words


def read(path, content):
    if path.suffix == ".html":
        return read_html(content.decode(errors="replace"))
    path.write_bytes(content)
    return suffixes.reader_of(original := Original(path, EN_HA))(original)


def comparable(content):
    if not content.startswith(b"PK"):
        return content.decode()
    return "".join(map(ElementTree.canonicalize, unzipped(content).values()))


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
