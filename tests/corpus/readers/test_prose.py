import gzip
from collections import Counter

import pytest

from support.documents import run, word_file, zipped
from support.reading import put, read
from teachback.config.sources import Limits, Reading
from teachback.corpus.readers.documents import Document, files_in
from teachback.corpus.readers.prose import sentences, verses
from teachback.corpus.readers.segments import Request
from teachback.errors import UserError

TEXT = ["Boil the water first.", "Then let it cool.", "Drink it within a day."]


def pdf(*pages):
    """Each page is a list of lines: how far up it is, its text, and perhaps a size."""

    def drawn(up, text, size=10):
        return f"BT /F {size} Tf 50 {up} Td ({text}) Tj ET\n"

    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    parts = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(parts) + 2} 0 R"
        stream = "".join(drawn(*line) for line in lines)
        parts += [f"<<{page}{font}>>", f"<</Length {len(stream)}>>stream\n{stream}endstream"]
    objects = "".join(f"{n} 0 obj\n{part}\nendobj\n" for n, part in enumerate(parts, 1))
    return f"%PDF-1.4\n{objects}trailer<</Root 1 0 R>>\n%%EOF\n"


DOCUMENTS = {
    "a.md": "Boil the **water**\nfirst. Then let it [cool](a.md).\n\n- Drink it within a `day`.\n",
    "a.pdf": pdf([(700, "Boil the water first. Then"), (688, "let it cool."), (660, TEXT[2])]),
    "a.docx": word_file(
        run("Boil the wa") + run("ter", "<w:b/>") + run(" first. Then let it cool."), run(TEXT[2])
    ),
    "a.html": "<html><p>Boil the <b>water</b>\nfirst. Then let it cool.<p>Drink it within a day.",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>Boil the water\nfirst.</i> Then let it cool.\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\n- Drink it within a day.\n",
    "a.SFM": "\\id TIT\n\\c 1\n\\p\n\\v 1 Boil the \\w water|x\\w*\n\\q1 first. Then let it cool.\n"
    "\\v 2 Drink it within a day.\n",
}
BOOK = r"""\id MAT A test
\h Matthew
\c 1
\s1 A heading
\r (Luke 3:23)
\p
\v 1 The \nd Lord\nd*\f + \fr 1:1 \ft Or \fq master\f* spoke,\x - \xo 1:1 \xt Gen 1:1\x*
\q1 and \zaln-s |x-strong="G1"\*\w they|lemma="a"\w*\zaln-e\* heard.
\s1 Another heading
\p They left.\fig A boat|src="a.png" ref="1:1"\fig*
\v 2-3 Two \va 4\va* as~one.
\v 4
\c 2
\d A psalm
\q1
\v 1a First half,
\v 1b second half.
\esb \p A sidebar \esbe
"""


def opened(path):
    return Document(path, path.name, Limits()), Request(("en",), Reading(), path.parent, print)


def texts(path, **settings):
    return [text for (text,) in read(path, languages=("en",), **settings).rows]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_is_read_as_its_sentences(tmp_path, name):
    assert texts(path := put(tmp_path, name, DOCUMENTS[name])) == TEXT
    assert texts(put(tmp_path, f"{name}.gz", gzip.compress(path.read_bytes()))) == TEXT
    assert texts(put(tmp_path, "a.zip", zipped({name: path.read_bytes()}))) == TEXT


@pytest.mark.parametrize("name", ["a.srt", "a.SFM"])
def test_subtitles_and_usfm_are_known_by_their_content(tmp_path, name):
    assert texts(put(tmp_path, "a.txt", DOCUMENTS[name])) == TEXT


def test_a_sentence_has_the_place_and_the_number_of_its_paragraph(tmp_path):
    path = put(tmp_path, "a.docx", DOCUMENTS["a.docx"])
    assert [each.paragraph for each in sentences("docx", *opened(path))] == [1, 1, 2]
    last = read(path, languages=("en",)).segments[-1]
    assert last.place == "a.docx, document, paragraph 2"


def test_a_sentence_is_what_a_reader_sees_and_the_rest_is_counted(tmp_path):
    raised = '<w:vertAlign w:val="superscript"/>'
    runs = [run("Take 10"), run("2", raised), run(" secret", "<w:vanish/>"), run(" of X")]
    runs += ["<w:r><w:noBreakHyphen/></w:r>", run("ray."), run("1", raised), run(" Rest.")]
    result = read(put(tmp_path, "a.docx", word_file("".join(runs))), languages=("en",))
    assert result.rows == [("Take 10² of X-ray.",), ("Rest.",)]
    assert result.faults == [("hidden", "document, paragraph 1")]
    page = "<meta charset=latin1><p>Type <code>ls</code> at the café’s <kbd>$</kbd>"
    assert texts(put(tmp_path, "a.htm", page.encode("cp1252"))) == ["Type ls at the café’s $"]


def test_a_sentence_runs_on_into_the_next_cue_but_not_the_next_speaker(tmp_path):
    cues = ["If it is cloudy,", "I boil it", "for longer", "- and then?"]
    text = "".join(f"1\n00:00:0{n},000 --> 00:00:09,000\n{x}\n\n" for n, x in enumerate(cues))
    expected = ["If it is cloudy, I boil it for longer", "and then?"]
    assert texts(put(tmp_path, "a.srt", text)) == expected


def test_a_pdfs_lines_are_joined_as_a_reader_joins_them(tmp_path):
    def page(number, *lines):
        body = [(700 - 12 * n, line) for n, line in enumerate(lines)]
        return [(770, "Clean water"), *body, (30, str(number))]

    first = page(
        1, "It is well-known that the wa-", "ter of a well is not a well-", "known risk to those in"
    )
    second = page(2, "Kano with water.", "A short title", "Then they can drink all of it.")
    path = put(tmp_path, "a.pdf", pdf([(730, "A heading", 16), *first], second, page(3), []))
    result = read(path, languages=("en",))
    assert [(x.texts[0], x.number) for x in result.segments if not x.fault] == [
        ("A heading", "page 1, paragraph 1"),
        (
            "It is well-known that the water of a well is not a well-known risk to those in "
            "Kano with water.",
            "page 1, paragraph 2",
        ),
        ("A short title", "page 2, paragraph 1"),
        ("Then they can drink all of it.", "page 2, paragraph 2"),
    ]
    assert Counter(x for x, _ in result.faults) == {"a running head or foot": 6, "no text layer": 1}


def test_a_verse_has_its_own_words_alone(tmp_path):
    assert [each[:5] for each in verses(*opened(put(tmp_path, "a.usfm", BOOK)))] == [
        ("MAT", 1, 1, 1, "The Lord spoke, and they heard. They left."),
        ("MAT", 1, 2, 3, "Two as one."),
        ("MAT", 1, 4, 4, ""),
        ("MAT", 2, 1, 1, "First half, second half."),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docx.gz", gzip.compress(b"red dog"), r"^a\.docx\.gz is damaged"),
        ("a.html", b"<p>caf\xe9 au lait", r"^a\.html, line 1 is not UTF-8; set `encoding`"),
        ("a.pdf", pdf([]), "has no text layer; add one with OCR"),
        ("a.sfm", "\\_sh v3.0\n\\lx kare\n", "is a Toolbox file"),
    ],
)
def test_a_refusal_names_the_users_file(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        texts(put(tmp_path, name, content))


def test_a_folder_gives_its_files_of_text(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ("a.docx", "~$a.docx", ".DS_Store", "b/c.odt", "b/logo.PNG", "41MAT.SFM"):
        put(tmp_path, name, "")
    assert [each.name for each in files_in(tmp_path)] == ["41MAT.SFM", "a.docx", "c.odt"]
    put(tmp_path, "Settings.xml", "")
    assert [each.name for each in files_in(tmp_path)] == ["41MAT.SFM"]
