import pytest

from support.reading import put, read
from teachback.errors import UserError


def tmx(*units, doctype=""):
    body = "\n".join(
        "<tu>"
        + "".join(
            f'<tuv xml:lang="{label}"><seg>{text}</seg></tuv>' for label, text in unit.items()
        )
        + "</tu>"
        for unit in units
    )
    return f'<?xml version="1.0"?>{doctype}<tmx version="1.4"><header/><body>\n{body}</body></tmx>'


def test_tmx_gives_the_text_of_the_two_wanted_sides(tmp_path):
    inline = 'Press <bpt i="1">&lt;b&gt;</bpt><hi>Save</hi><ept i="1">&lt;/b&gt;</ept>, then<ph>&lt;br&gt;</ph>go'  # noqa: E501
    content = tmx(
        {"EN-US": inline, "fr": "Appuyez", "hau": "Danna &amp; <![CDATA[a < b]]> &#x257;"},
        {"en": "alone"},
        {"ha": "biyu", "en": "t<!-- note -->wo"},
    )
    result = read(put(tmp_path, "memory.xml", content))
    assert result.rows == [("Press Save, then go", "Danna & a < b ɗ"), ("two", "biyu")]
    assert result.faults == [("missing a side", 3)]


def test_tmx_in_utf_16_with_a_doctype_is_read(tmp_path):
    content = tmx({"en": "a&nbsp;b", "ha": "ɗ"}, doctype='<!DOCTYPE tmx SYSTEM "tmx14.dtd">')
    assert read(put(tmp_path, "t.tmx", content.encode("utf-16"))).rows == [("a b", "ɗ")]


def test_two_labels_for_one_language_need_choosing(tmp_path):
    path = put(tmp_path, "t.tmx", tmx({"en-US": "color", "en-GB": "colour", "ha": "launi"}))
    with pytest.raises(UserError, match=r"en-gb and en-us both fit en.*`columns`"):
        read(path)
    assert read(path, columns={"en": "en-GB", "ha": "ha"}).rows == [("colour", "launi")]


def test_a_language_that_is_not_there_is_refused_with_those_that_are(tmp_path):
    with pytest.raises(UserError, match="has no ha: its languages are en, zu"):
        read(put(tmp_path, "t.tmx", tmx({"en": "one", "zu": "kunye"})))


XLIFF_1 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file source-language="ha" target-language="en-GB"><body><group>
<trans-unit><source><g id="1">ɗaya</g></source><target><g id="1">one</g><x id="2"/></target>
  <alt-trans><target>won</target></alt-trans></trans-unit>
<trans-unit><source>biyu</source><alt-trans><target>too</target></alt-trans></trans-unit>
<trans-unit><source>uku</source><target state="needs-translation">uku</target></trans-unit>
</group></body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="ha">
<file><unit><segment><source><pc id="1">one</pc></source><target>ɗaya<ph id="2"/></target></segment>
<segment><source>two</source></segment><segment><source>three</source><target/></segment>
</unit></file></xliff>"""


@pytest.mark.parametrize("content", [XLIFF_1, XLIFF_2])
def test_xliff_gives_its_translated_units_and_counts_the_rest(tmp_path, content):
    result = read(put(tmp_path, "t.xlf", content))
    assert result.rows == [("one", "ɗaya")]
    assert len(result.faults) == 2


def test_wmt_xml_matches_references_by_id_and_ignores_systems(tmp_path):
    content = """<dataset><doc>
    <src lang="en"><p><seg id="1">one</seg><seg id="2">two</seg></p></src>
    <ref lang="ha" translator="A"><p><seg id="2">biyu</seg><seg id="1">ɗaya</seg></p></ref>
    <ref lang="ha" translator="B"><p><seg id="1">guda</seg></p></ref>
    <hyp lang="ha" system="x"><p><seg id="1">uku</seg></p></hyp></doc>
    <doc><src lang="en"><p><seg id="1">no reference</seg></p></src></doc></dataset>"""
    result = read(put(tmp_path, "t.xml", content))
    assert result.rows == [("one", "ɗaya"), ("two", "biyu")]
    assert [each.alternatives for each in result.segments[:2]] == [{"ha": ("guda",)}, None]
    assert len(result.faults) == 1


def sgm(root, **articles):
    body = "".join(
        f'<doc sysid="ref" docid="{name}">\n<p>\n<seg id="1">{text}</seg>\n</p>\n</doc>\n'
        for name, text in articles.items()
    )
    return f'<{root} setid="t" srclang="any">\n{body}</{root}>\n'


def test_sgm_is_read_though_it_is_not_xml(tmp_path):
    source = put(tmp_path, "src.sgm", sgm("srcset", a="R&D &amp; a < b &copy=1", b="two\nlines"))
    reference = put(tmp_path, "ref.sgm", sgm("refset", a="ɗaya", b="biyu"))
    assert read(source, reference).rows == [("R&D & a < b &copy=1", "ɗaya"), ("two lines", "biyu")]


def test_sgm_sides_in_different_orders_are_refused(tmp_path):
    source = put(tmp_path, "src.sgm", sgm("srcset", a="one", b="two"))
    reference = put(tmp_path, "ref.sgm", sgm("refset", b="biyu", a="ɗaya"))
    with pytest.raises(UserError, match=r"segment a/1 stands beside .*segment b/1"):
        read(source, reference)


def test_xml_that_is_cut_short_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"t\.tmx is cut short.*line 2"):
        read(put(tmp_path, "t.tmx", tmx({"en": "one", "ha": "ɗaya"})[:-9]))


@pytest.mark.parametrize("kind", ["multiplying", "external"])
def test_declared_entities_are_refused_and_never_expanded(tmp_path, kind):
    entities = {
        "multiplying": '<!ENTITY e0 "ha">'
        + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)),
        "external": f'<!ENTITY e9 SYSTEM "{put(tmp_path, "other.txt", "other").as_uri()}">',
    }
    content = tmx({"en": "&e9;", "ha": "ɗaya"}, doctype=f"<!DOCTYPE tmx [{entities[kind]}]>")
    with pytest.raises(UserError, match="declares its own XML entities"):
        read(put(tmp_path, "t.tmx", content))


def test_nesting_is_limited(tmp_path):
    def nested(depth):
        return put(
            tmp_path, "t.tmx", tmx({"en": "<hi>" * depth + "a" + "</hi>" * depth, "ha": "b"})
        )

    assert read(nested(240)).rows == [("a", "b")]
    with pytest.raises(UserError, match="over 256 deep"):
        read(nested(260))


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ("CO<ph>&lt;sub&gt;</ph>2<ph>&lt;/sub&gt;</ph>e", "CO2e"),
        ('un<x ctype="bold"/>tie', "untie"),
        ('one<x ctype="lb"/>two<x id="3"/>three', "one two three"),
        ("one<ept>&lt;/li&gt;</ept><bpt>&lt;li&gt;</bpt>two", "one two"),
        ("(<x/>one<x/>)", "(one)"),
        ("一<ph>&lt;br/&gt;</ph>二，<x/>A", "一二，A"),
        ("하나<x/>둘", "하나 둘"),
        ('a <mrk mtype="x-sdl-deleted">b</mrk><mrk mtype="x-sdl-added">c</mrk>', "a c"),
        ('a <mrk xmlns:mq="MQXliff" mtype="x-mq-tc" mq:tctype="del">b</mrk>c', "a c"),
    ],
)
def test_codes_part_words_only_where_they_break_a_line(tmp_path, segment, text):
    assert read(put(tmp_path, "t.tmx", tmx({"en": "x", "ha": segment}))).rows == [("x", text)]


@pytest.mark.parametrize("characters", [41, 1 << 15])
@pytest.mark.parametrize("stray", ["\x0b", "\x00", "\uffff", "&#x1F;", "&#12;", "&#xD800;"])
def test_a_character_that_xml_forbids_is_a_space(tmp_path, monkeypatch, stray, characters):
    monkeypatch.setattr("teachback.corpus.readers.markup._CHARACTERS_AT_ONCE", characters)
    content = tmx({"en": f"one{stray}two", "ha": "&#x257;aya &#xD83D;&#xDE42;&#60;"})
    assert read(put(tmp_path, "t.tmx", content)).rows == [("one two", "ɗaya 🙂<")]


@pytest.mark.parametrize(
    ("declared", "saved_as", "setting"),
    [
        ("ISO-8859-1", "latin-1", None),
        ("UTF-16", "utf-8", None),
        ("UTF-8", "utf-16", None),
        ("UTF-8", "cp1252", "cp1252"),
        ("UTF-16", "utf-16-le", "utf-16-le"),
    ],
)
def test_xml_is_decoded_as_any_other_file_is(tmp_path, declared, saved_as, setting):
    content = tmx({"en": "café", "ha": "kofi"}).replace('"?>', f'" encoding="{declared}"?>')
    path = put(tmp_path, "t.tmx", content.encode(saved_as))
    assert read(path, encoding=setting).rows == [("café", "kofi")]
    if setting:
        with pytest.raises(UserError, match="set `encoding`"):
            read(path)


def test_one_label_is_never_both_languages(tmp_path):
    path = put(tmp_path, "t.tmx", tmx({"zh": "水", "en": "water"}))
    with pytest.raises(UserError, match="zh fits both zh_Hans and zh_Hant"):
        read(path, languages=["zh_Hans", "zh_Hant"])
    path = put(tmp_path, "t.tmx", tmx({"pt": "comboio", "pt-BR": "trem"}))
    assert read(path, languages=["pt", "pt_BR"]).rows == [("comboio", "trem")]


def xliff(tmp_path, *units):
    body = "".join(f"<trans-unit>{unit}</trans-unit>" for unit in units)
    start = '<xliff><file source-language="en" target-language="ha">'
    return read(put(tmp_path, "t.xlf", f"{start}{body}</file></xliff>"))


def marked(**segments):
    return " ".join(f'<mrk mtype="seg" mid="{mid}">{text}</mrk>' for mid, text in segments.items())


def test_xliffs_segments_are_matched_by_their_ids(tmp_path):
    source = f"<source>one two three</source><seg-source>{marked(a='one', b='two', c='three')}"
    result = xliff(
        tmp_path,
        f"{source}</seg-source><target><g>{marked(c='uku', a='ɗaya')}</g></target>",
        f"{source}</seg-source><target>duka</target>",
    )
    assert result.rows == [("one", "ɗaya"), ("three", "uku"), ("one two three", "duka")]
    assert len(result.faults) == 1


@pytest.mark.parametrize(
    ("attributes", "is_kept"),
    [
        ('state="needs-adaptation"', False),
        ('state="needs-l10n"', False),
        ('state="needs-review-translation" state-qualifier="fuzzy-match"', False),
        ('state="needs-review-translation"', True),
        ('state="final" state-qualifier="mt-suggestion"', True),
    ],
)
def test_a_target_that_the_file_calls_stale_is_counted(tmp_path, attributes, is_kept):
    doubtful = f"<source>two</source><target {attributes}>biyu</target>"
    result = xliff(tmp_path, "<source>one</source><target>ɗaya</target>", doubtful)
    assert (len(result.rows), len(result.faults)) == ((2, 0) if is_kept else (1, 1))


def test_what_trados_calls_rejected_or_only_suggested_is_counted(tmp_path):
    result = xliff(
        tmp_path,
        f"<source/><seg-source>{marked(a='one', b='two', c='three')}</seg-source>"
        f"<target>{marked(a='ɗaya', b='uku', c='huɗu')}</target><seg-defs>"
        '<seg id="a" conf="Translated" origin="mt"/><seg id="b" conf="Draft" origin="tm"/>'
        '<seg id="c" conf="RejectedTranslation"/></seg-defs>',
    )
    assert (result.rows, len(result.faults)) == ([("one", "ɗaya")], 2)


def test_xliff_2_keeps_the_state_on_the_segment(tmp_path):
    content = XLIFF_2.replace(
        "<segment><source>two</source>",
        '<segment state="initial"><source>two</source><target>uku</target>',
    )
    assert read(put(tmp_path, "t.xlf", content)).rows == [("one", "ɗaya")]
