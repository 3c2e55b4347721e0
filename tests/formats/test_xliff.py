"""XLIFF is read back by a parser that did not write it."""

import re
from xml.etree import ElementTree

import pytest

from support.documents import flags, left, translated
from support.translating import losing_stand_ins
from teachback.config.sources import Limits, Reading
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request
from teachback.corpus.readers.xliff import read_xliff

XLIFF_1 = """<?xml version="1.0"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" source-language="en-US" datatype="plaintext"><body>
<trans-unit id="a"><source>the <g id="1">red</g> dog <x id="2"/> sees <ph id="3">the &lt;br></ph> &lt;b>fish</source><note>old</note></trans-unit>
<trans-unit id="b"><source>old dog</source><target>by a person</target></trans-unit>
<group translate="no"><trans-unit id="c"><source>old dog</source></trans-unit></group>
<trans-unit id="d"><source>red dog old bird</source><seg-source><mrk mtype="seg" mid="1">red dog</mrk> <mrk mtype="seg" mid="2">old bird</mrk></seg-source><target state="new">red</target></trans-unit>
</body></file></xliff>"""  # noqa: E501
XLIFF_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">
<file id="f"><unit id="a"><segment id="s"><source>the <pc id="1">red</pc> dog <ph id="2"/></source>
</segment><ignorable><source> </source></ignorable></unit></file></xliff>"""


def inner_xml(element):
    children = (ElementTree.tostring(each, "unicode") for each in element)
    return (element.text or "") + "".join(children)


def read_xml(path):
    root = ElementTree.parse(path).getroot()
    for element in root.iter():
        element.tag = element.tag.partition("}")[2]
    return root


@pytest.mark.parametrize("then", [str, losing_stand_ins])
def test_xliff_1_keeps_its_units_and_inline_elements(tmp_path, then):
    out, tally = translated(tmp_path / "a.xlf", XLIFF_1, then)
    units = {each.get("id"): each for each in read_xml(out).iter("trans-unit")}
    assert [each.tag for each in units["a"]] == ["source", "target", "note"]
    assert inner_xml(units["a"][1]) == (
        'wannan <g id="1">ja</g> kare <x id="2" /> gani '
        '<ph id="3">the &lt;br&gt;</ph> &lt;b&gt;kifi'
    )
    assert units["a"][1].get("state") == "needs-review-translation"
    assert (units["b"][1].text, len(units["c"])) == ("by a person", 1)
    assert [(x.get("mid"), x.text) for x in units["d"][2]] == [
        ("1", "ja kare"),
        ("2", "tsoho tsuntsu"),
    ]
    assert read_xml(out)[0].get("target-language") == "ha"
    assert flags(tally) == ([] if then is str else ["put back"])


def test_xliff_2_does_too(tmp_path):
    root = read_xml(translated(tmp_path / "a.xliff", XLIFF_2)[0])
    (segment,) = root.iter("segment")
    assert (root.get("trgLang"), segment.get("id")) == ("ha", "s")
    assert inner_xml(segment[1]) == 'wannan <pc id="1">ja</pc> kare <ph id="2" />'


def version_1(units, target="ha"):
    file = f'<file source-language="en" target-language="{target}"><body>{units}</body></file>'
    return f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">{file}</xliff>'


def targets(out):
    return list(map(inner_xml, read_xml(out).iter("target")))


@pytest.mark.parametrize("state", ["", ' state="needs-translation"'])
@pytest.mark.parametrize("second", ['<mrk mtype="seg" mid="2"/>', ""])
def test_a_half_done_unit_is_finished(tmp_path, state, second):
    parts = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    unit = (
        f"<trans-unit><source/><seg-source>{parts.format('red dog', 'old bird')}</seg-source>"
        f'<target{state}><mrk mtype="seg" mid="1">by a person</mrk> {second}</target></trans-unit>'
    )
    out, tally = translated(tmp_path / "a.xlf", version_1(unit))
    assert targets(out) == [parts.format("by a person", "tsoho tsuntsu")]
    assert (tally.translated, tally.already_translated) == (1, 1)


def test_what_is_left_is_named(tmp_path):
    units = (
        '<trans-unit id="a"><source>dog</source><target>dog</target></trans-unit>'
        '<trans-unit id="b"><source>dog</source><target state="final">dog</target></trans-unit>'
        '<trans-unit id="c" translate="no"><source>dog</source></trans-unit>'
        '<trans-unit id="d"><source>red <mrk mtype="protected">dog</mrk></source></trans-unit>'
    )
    out, tally = translated(tmp_path / "a.xlf", version_1(units))
    assert targets(out) == ["dog", "dog", 'ja <mrk mtype="protected">dog</mrk>']
    assert left(tally) == [
        ("unit a", "its translation copies the source"),
        ("unit c", "marked not to translate"),
        ("unit d", "marked not to translate"),
    ]


def test_a_file_whose_target_language_is_its_source_is_a_template(tmp_path):
    unit = "<trans-unit><source>red dog</source><target>red dog</target></trans-unit>"
    out, _ = translated(tmp_path / "a.xlf", version_1(unit, target="en-US"))
    assert (targets(out), read_xml(out)[0].get("target-language")) == (["ja kare"], "ha")


def test_indentation_is_a_space_and_text_inside_a_code_is_translated(tmp_path):
    unit = "<trans-unit><source>red\n    dog "
    unit += '<ph id="1">alt=<sub>old bird</sub></ph></source></trans-unit>'
    out, _ = translated(tmp_path / "a.xlf", version_1(unit))
    assert targets(out) == ['ja kare <ph id="1">alt=<sub>tsoho tsuntsu</sub></ph>']


def test_in_version_2_no_state_is_initial_and_markers_protect_text(tmp_path):
    start, end = '<sm id="m" translate="no" />', '<em startRef="m" />'
    segments = (
        "<segment><source>red dog</source><target>red dog</target></segment>"
        f"<segment><source>old {start}fish</source></segment>"
        f"<segment><source>small{end} bird</source></segment>"
    )
    out, _ = translated(tmp_path / "a.xlf", re.sub(r"(?s)<segment.*</segment>", segments, XLIFF_2))
    assert targets(out) == ["ja kare", f"tsoho {start}fish", f"small{end} tsuntsu"]


@pytest.mark.parametrize("version", [XLIFF_1, XLIFF_2])
def test_what_we_filled_in_is_no_bitext_until_someone_has_reviewed_it(tmp_path, version):
    def pairs(path):
        return {x.texts for x in read_xliff(*opened(path)) if x.texts[1].strip()}

    def opened(path):
        return Document(path, "a", Limits()), Request(("en", "ha"), Reading(), tmp_path, print)

    out, tally = translated(path := tmp_path / "a.xlf", version)
    assert tally.translated
    assert pairs(out) == (before := pairs(path))
    out.write_text(re.sub(r'state="[\w-]*"', 'state="final"', out.read_text("utf-8")), "utf-8")
    assert pairs(out) > before
