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
