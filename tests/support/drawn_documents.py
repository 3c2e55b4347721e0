"""Random documents of every format, each as it is given and as it should come back."""

import io
import json
import random
import re
from functools import cache
from itertools import count

import pptx
import pytest

from support.documents import run, text_cell, unzipped, word_file, workbook_file, zipped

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


def markdown(draw, done):
    def words(*oddities):
        forms = ["{}", "{}", "**{}**", "_{}_", "~~{}~~", "`{}`", "[{}](a.md)", "![{}](a.png)"]
        forms += ["<b>{}</b>", "*a [{}][b] c*", "{}[^1]", "{} <https://a.org>", "<kbd>{}</kbd>"]
        signs = (r" \* ", " &amp; ", r" \| ", *oddities)
        return draw.some(lambda: draw.choice(forms).format(draw.text(*signs)), " ")

    def lines(start):
        return f"{draw.text()} " + words(f"\n{start}")

    blocks = [
        *(lambda: lines(""), lambda: f"## {words()} ##", lambda: f"{words()}\n==="),
        lambda: "> " + lines("> ") + "  \n> " + words(),
        lambda: "- [x] " + lines("  ") + "\n\n  1. " + lines("     "),
        lambda: f"| {words()} | 5 |\n|---|--:|\n| {words()} | {words()} |",
        *(lambda: f"```\n{draw.text()}\n```", lambda: f"<div>\n{draw.text()}\n</div>"),
    ]
    head = f"---\ntitle: {draw.text()}\nslug: {draw.text()}\n---\n" if draw.random() < 0.3 else ""
    body = draw.some(lambda: draw.choice(blocks)(), "\n\n")
    return f"{head}{body}\n\n[b]: /b\n\n[^1]: {draw.text()}\n".replace("\n", draw.newline)


def app_strings(draw, done):
    def value(depth):
        kinds = [
            lambda: draw.text(' " ', "\n", " {{n}} ", " $t(a.b) ", " | ", " \\ "),
            lambda: draw.choice([1.5, None, True, "", "a.png"]),
            lambda: [value(depth + 1) for _ in range(draw.randrange(3))],
            lambda: {f'{n}":,{{': value(depth + 1) for n in range(draw.randrange(4))},
        ]
        return draw.choice(kinds[: 4 if depth < 3 else 2])()

    strings = {"a": value(0), "@a": {"description": draw.text()}, "b": value(0), "c": draw.text()}
    style = {"indent": draw.choice([None, 2, "\t"]), "ensure_ascii": draw.random() < 0.5}
    return json.dumps(strings, **style).replace("\n", draw.newline)


def android(draw, done):
    def text():
        forms = ["{}", '"{}"', "<b>{}</b>", "<x:g id='a'>{}</x:g>".replace("'", '"'), "{} %1$,d"]
        signs = (r" \' ", r"\n", " &amp; ", r" \u00e9 ", "\n  ")
        return draw.some(lambda: draw.choice(forms).format(draw.text(*signs)), " ")

    forms = [
        *['<string name="a">{}</string>', '<string name="b" translatable="false">{}</string>'],
        '<plurals name="c"><item quantity="other">{}</item></plurals><!-- a -->',
        '<string-array name="d"><item>@string/a</item><item>{}</item></string-array>',
    ]
    body = draw.some(lambda: draw.choice(forms).format(text()), "\n")
    body += f'<string name="e"><![CDATA[<i>{draw.text()}</i>]]></string>'
    return f'<resources xmlns:x="urn:xliff">\n{body}\n</resources>\n'.replace("\n", draw.newline)


@cache
def empty_show():
    """With one layout of the usual eleven, which are slow to read."""
    show = pptx.Presentation()
    for layout in [each for each in show.slide_layouts if each.name != "Title Only"]:
        show.slide_layouts.remove(layout)
    show.slides.add_slide(show.slide_layouts[0]).notes_slide.notes_text_frame.text = ""
    show.save(content := io.BytesIO())
    return content.getvalue()


def presentation(draw, done):
    def fill(frame):
        for _ in range(draw.randint(1, 3)):
            (part := frame.paragraphs[0].add_run()).text = f"{draw.text()} "
            part.font.bold = draw.choice([None, True])
            part.hyperlink.address = draw.choice([None, f"https://example.org/{len(draw.words)}"])
            if draw.random() < 0.2:
                frame.paragraphs[0].add_line_break()

    slide = (show := pptx.Presentation(io.BytesIO(empty_show()))).slides[0]
    fill(slide.shapes.title.text_frame)
    fill(slide.notes_slide.notes_text_frame)
    fill(slide.shapes.add_table(1, 2, 0, 0, 9, 9).table.cell(0, 1).text_frame)
    fill(slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text_frame)
    show.save(content := io.BytesIO())
    return zipped(unzipped(content.getvalue()))


def usfm(draw, done):
    numbers = count(1)

    def words():
        forms = ["{}", "{}", r"\nd {}\nd*", r"\wj a \+add {}\+add*\wj*", r'\w {}|lemma="a"\w*']
        forms += [r"a\f + \fr 1:1 \ft {} \fq b\f*", r"a\x - \xo 1:1 \xt {}\x*", "{}\n\\q2 a"]
        forms += [r'\qt-s |who="A"\*{}\qt-e\*', r'a\fig {}|src="a.png" size="col" ref="1"\fig*']
        return draw.some(lambda: draw.choice(forms).format(draw.text("~", "\n")), " ")

    def verse():
        before = draw.choice(["", "", "\\q1\n", "\\s1 {}\n\\p\n", "\\rem {}\n\\m\n"])
        return (before.format(draw.text()) if "{}" in before else before) + (
            f"\\v {next(numbers)} {words()}\n"
        )

    head = f"\\id JON {draw.text()}\n\\h {draw.text()}\n\\mt1 {draw.text()}\n\\c 1\n\\p\n"
    return (head + draw.some(verse)).replace("\n", draw.newline)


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
    "a.md": markdown,
    "a.json": app_strings,
    "a.xml": android,
    "a.pptx": presentation,
    "a.usfm": usfm,
}
each_format = pytest.mark.parametrize("name", WRITERS)


def drawn(name, seed, done=False):
    content = WRITERS[name](draw := Draw(seed), done)
    return content.encode() if isinstance(content, str) else content, draw.words
