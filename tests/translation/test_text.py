"""Text as people write it: sentences, spans, case and flags."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import toy
from support.models import EN_HA
from support.translating import Dictionary, losing_stand_ins, old_export, scripted
from teachback import Translator
from teachback.config.languages import Direction
from teachback.translation.text.flags import Flag, faults
from teachback.translation.text.spans import ARGUMENT, FORMAT, MARK, MARKS, TAG
from teachback.translation.text.translator import TextTranslator

SPANS = [
    "https://example.org/a_(b)?id=7&x=%20#c",
    "www.example.ng/Labarai",
    "example.co.za",
    "help.desk+1@example.org",
    "@BBCHausa",
    "{name}",
    "{{ user.name }}",
    "{count:{width}}",
    "${HOME}",
    "%1$s",
    "%(total).2f",
    "%s",
    "%-*.*s",
    "%<PRIx16>",
    "%zu",
    "%Ln",
    "%L3",
    "%2$@",
    "%#@files@",
    "%Y-%m-%d",
    "%dx%d",
    "{host}:{port}",
    "%user_name%",
    ":attribute",
    "\\(count)",
    "<https://example.org>",
    "<input type=text disabled>",
    '<video custom src="a.mp4">',
    "{}",
    "<b>",
    "</b>",
    '<a href="/x?a=1&amp;b=2" title="A > b.  C">',
    "<br/>",
    "&lt;",
    "`rm -rf`",
    "[12]",
    "₦500",
    "🙂",
    "👩🏾‍🔬",
    "🇳🇬",
]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return Translator(old_export(tmp_path_factory.mktemp("release")), threads=1)


def review(line, then=str):
    return scripted(then).review([line], EN_HA)[0]


def shown(line, **options):
    TextTranslator(system := Dictionary(), **options).translate([line], EN_HA)
    return system.shown


class TestSentences:
    def test_three_on_a_line_are_translated_as_they_are_alone(self, old):
        lines = toy.lines("en", 3, seed="unseen")
        alone = old.translate(lines, target="ha")
        assert old.translate(". ".join(lines) + ".", target="ha") == ". ".join(alone) + "."

    @pytest.mark.parametrize(
        "sentences",
        [
            ["Dr. Musa came to the U.S. on Jan. 5 at 3.5 knots.", "He left!", "Why?"],
            ["The !Kung came.", "!Xam ta? kie ?Aba left!", "`Olelo?"],
            ["one bird।", "two birds।"],
            ['He said, "It is big.', "It is good.", 'Go."', '"Why?" she asked.'],
            ["Ya ga 'yan sanda.", "Sun tafi.", "Sai 'ya'ya su zo."],
        ],
    )
    def test_where_a_line_is_split(self, sentences):
        assert shown(" ".join(sentences)) == sentences

    def test_a_full_stop_in_an_address_ends_nothing(self):
        assert shown("See https://a.org/b. It. Ask me@a.org. Now") == [
            *("See [1].", "It.", "Ask [1].", "Now")
        ]

    def test_a_space_is_added_only_where_the_target_needs_one(self):
        assert review("red dog。Old bird。").text == "ja kare。Tsoho tsuntsu。"
        with_stops = review("red dog。Old bird。", lambda text: text.replace("。", "."))
        assert with_stops.text == "ja kare. Tsoho tsuntsu."

    def test_a_model_that_writes_no_full_stop_gets_the_sources(self):
        found = review("Red dog. Old bird!", lambda text: text.rstrip(".!"))
        assert found.text == "Ja kare. Tsoho tsuntsu!"
        assert review("red dog.", lambda _: "หมาแดง").text == "หมาแดง"

    def test_splitting_can_be_switched_off(self):
        assert shown("Red dog. Old bird.", split=False) == ["Red dog. Old bird."]


class TestSpans:
    @pytest.mark.parametrize(
        "line", ["|", "*  *  *", "---", "6171-1231", "102", "12345", "(+234) 80.", *SPANS]
    )
    def test_a_line_with_no_words_comes_back_as_it_is(self, old, line):
        (found,) = old.review([line], target="ha")
        assert (found.text, found.confidence, found.flags) == (line, 1, ())

    @pytest.mark.parametrize("span", [each for each in SPANS if each != "<br/>"])
    def test_a_model_sees_only_a_stand_in(self, span):
        assert shown(f"red dog {span}, old bird") == ["red dog [1], old bird"]

    @pytest.mark.parametrize(
        ("line", "expected"),
        [
            ("the <b>red</b> dog", "wannan <b>ja</b> kare"),
            ("the <b>red</b>, (<i>old</i>) dog", "wannan <b>ja</b>, (<i>tsoho</i>) kare"),
            ("{name} sees %d fish.", "{name} gani %d kifi."),
            ("<p>red dog</p><p>- old bird 🙂</p>", "<p>ja kare</p><p>- tsoho tsuntsu 🙂</p>"),
            ("red\tdog", "ja\tkare"),
            ("red dog&apos;s &amp; fish", "ja kare's &amp; kifi"),
            ("the **red** _old_ ~~dog~~ fish", "wannan **ja** _tsoho_ ~~kare~~ kifi"),
            ('the [red dog](../a_(b).md "Dog") eats', 'wannan [ja kare](../a_(b).md "Dog") ci'),
            ("![red dog](dog.png) [old][1]", "![ja kare](dog.png) [tsoho][1]"),
            ("[red dog] eats", "[ja kare] ci"),
            ("dog {a}.{b} - $%d, %dpx && fish", "kare {a}.{b} - $%d, %dpx && kifi"),
            ("a 5%increase, 3 < 4 > 2", "a 5%increase, 3 < 4 > 2"),
        ],
    )
    def test_copied_spans_keep_their_spacing_and_raise_no_flag(self, line, expected):
        assert (review(line).text, review(line).flags) == (expected, ())

    @pytest.mark.parametrize(
        "line",
        [
            "o`g`il va tog` bog`da",
            "`olelo Hawai`i",
            "m+k+ 'ik+ ye'wari +xa",
            "dose <usual but weight >ten",
            "Q&A with AT&T on rock&roll at 10:30, or 5% done",
            "the file_name is 2 * 3",
        ],
    )
    def test_letters_and_prose_are_not_taken_for_spans(self, line):
        assert shown(line) == [line]

    @pytest.mark.parametrize(
        ("label", "expected"),
        [
            ("&Red dog", "Ja ka&re"),
            ("Old b&ird", "&Tsoho tsuntsu"),
            ("Fi_sh...", "_Kifi..."),
            ("~Bird {a_b}", "~Tsuntsu {a_b}"),
            ("<b>Ka&no</b>", "<b>Ka&no</b>"),
            ("dog(&D)", "kare(&D)"),
        ],
    )
    def test_an_access_key_leaves_its_word_whole_and_comes_back(self, label, expected):
        assert (review(label).text, review(label).flags) == (expected, ())

    def test_an_access_key_follows_a_label_in_a_script_without_case(self):
        assert review("&Dog", lambda _: "狗").text == "狗(&D)"

    @pytest.mark.parametrize(
        ("line", "written", "expected"),
        [
            ("red dog", "[1] ja [ 2 ], kare", "ja, kare"),
            ("red dog", "ja kare [", "ja kare"),
            ("red {a} dog", "ja [1] kare [2]", "ja {a} kare"),
        ],
    )
    def test_an_invented_stand_in_is_removed_and_flagged(self, line, written, expected):
        found = review(line, lambda _: written)
        assert (found.text, "invented" in found.flags) == (expected, True)

    def test_what_a_model_loses_is_put_back_and_flagged(self):
        found = review("the <b>red</b> dog sees {name}.", losing_stand_ins)
        assert (found.text, found.flags) == ("wannan <b>ja</b> kare gani {name}.", ("put back",))

    def test_named_placeholders_may_change_places_and_markup_may_not(self):
        def swap(text):
            return re.sub(r"\[([12])\]", lambda found: f"[{3 - int(found[1])}]", text)

        assert review("{a} sees {b}", swap).text == "{b} gani {a}"
        assert review("%s sees %d", swap).text == "%s gani %d"
        assert review("the <b>red</b> dog", swap).flags == ("put back",)

    @settings(max_examples=150, derandomize=True, deadline=None)
    @given(
        words=st.lists(st.sampled_from([*toy.WORDS["en"] * 3, *SPANS]), min_size=1, max_size=14),
        between=st.lists(st.sampled_from([" ", " ", " ", ", ", ". "]), min_size=14, max_size=14),
        recase=st.sampled_from([str, str.upper, str.title]),
    )
    def test_no_span_is_ever_lost(self, old, words, between, recase):
        pieces = [word if word in SPANS else recase(word) for word in words]
        line = "".join(map("".join, zip(pieces, between, strict=False)))
        repeating = scripted(lambda text: f"{text} [1]").translate([line], EN_HA)[0]
        for found in (old.translate(line, target="ha"), review(line).text, repeating):
            assert all(found.count(span) >= line.count(span) for span in words if span in SPANS)
            assert re.findall("</?b>|%s", found) == re.findall("</?b>|%s", line)
            assert not MARK.search(found)
            assert "[1]" not in found

    @settings(max_examples=150, derandomize=True, deadline=None)
    @given(
        st.lists(
            st.sampled_from([*MARKS, *SPANS, *' \t."()-*', "red", "RED", "Dog", "É", "ß", "\u0301"])
            | st.text(max_size=3),
        ).map("".join),
        st.sampled_from([str, losing_stand_ins, lambda text: ""]),
    )
    def test_any_text_keeps_the_marks_that_a_document_needs(self, line, then):
        found = review(line, then).text
        assert sorted(MARK.findall(found)) == sorted(MARK.findall(line))
        assert "\n" not in found

    @pytest.mark.parametrize(
        "start", ["{", "<a ", "http://(", "%0", "<pre>", "](", ".", "\u0301\u0316"]
    )
    def test_thousands_of_unfinished_spans_do_not_stall_it(self, start):
        assert review(f"red {start * 3000} dog").text.count("kare") == 1

    def test_a_lost_change_of_font_goes_to_the_end_of_its_sentence(self):
        found = review(f"The {FORMAT}red{FORMAT} dog. Old {ARGUMENT} {TAG}bird", losing_stand_ins)
        assert found.text == f"Wannan ja kare.{FORMAT}{FORMAT} Tsoho {ARGUMENT} {TAG}tsuntsu"
        assert found.flags == ("formatting", "put back")


class TestPastedText:
    def test_layout_characters_change_nothing(self, old):
        pasted = ["red d\xadog \u200esees fi\u2060sh", "\u200b", "\ufeffold\xa0bird eats  fish\r"]
        plain = ["red dog sees fish", "", "old bird eats fish"]
        assert old.translate(pasted, target="ha") == old.translate(plain, target="ha")

    def test_joiners_are_spelling(self):
        assert shown("re\u200cd do\u200dg") == ["re\u200cd do\u200dg"]


class TestCase:
    def test_capitals_and_titles_are_translated_as_ordinary_case_is(self, old):
        lines = toy.lines("en", 10, seed="unseen")
        ordinary = old.translate(lines, target="ha")
        for recase in (str.upper, str.title):
            found = old.translate(map(recase, lines), target="ha")
            assert [each.lower() for each in found] == ordinary
        assert old.translate(lines[0].upper(), target="ha") == ordinary[0].upper()

    def test_names_and_acronyms_get_their_usual_form(self):
        assert shown("THE BBC SEES KANO {name}") == ["The BBC sees Kano [1]"]
        assert review("THE BBC SEES {name} FISH").text == "WANNAN BBC GANI {name} KIFI"

    def test_a_model_that_learnt_no_capitals_is_given_none_and_its_sentence_gets_one(self, old):
        ordinary = old.translate("red dog sees fish", target="ha")
        assert old.translate("Red dog sees fish", target="ha") == ordinary.capitalize()

    def test_a_title_stays_a_title(self):
        assert shown("Red Dog Sees Kano") == ["Red dog sees Kano"]
        assert review("Red Dog Sees Kano").text == "Ja Kare Gani Kano"
        assert review("Small Bird and Fish Eats").text == "Ƙarami Tsuntsu Kuma Kifi ci"

    @pytest.mark.parametrize("line", ["Musa Bello, Kano", "The BBC sees the dog", "BBC"])
    def test_ordinary_text_is_left_alone(self, line):
        assert shown(line) == [line]


class TestFlags:
    @pytest.mark.parametrize(
        ("written", "flags"),
        [
            ("kare 1,500.5 07", ()),
            ("7 kare 1.500,5", ()),
            ("kare ১৫০০.৫ ৭", ()),
            ("kare 1,500.5", ("number",)),
            ("kare 1,550.5 7", ("number",)),
            ("kare 1,500.5 7 2023", ("number",)),
            ("ja ja ja ja 1,500.5 7", ("loop",)),
            ("", ("empty", "number")),
        ],
    )
    def test_faults_are_flagged(self, written, flags):
        assert review("dog 1,500.5 7", lambda _: written).flags == flags

    @pytest.mark.parametrize(
        "written", ["Ja .", "ja kare gani wannan tsoho tsuntsu, " * 2 + "kuma ƙarami kifi ci."]
    )
    def test_a_translation_far_too_short_or_long_is_flagged(self, written):
        assert review("The red dog sees the old bird.", lambda _: written).flags == ("length",)

    @pytest.mark.parametrize(
        ("source", "target", "written", "has_changed"),
        [
            ("Give 250 µg daily", "de", "Täglich 250 g geben", True),
            ("Give 250 mg daily", "de", "Täglich 250 geben", True),
            ("Give 250 milligrams", "de", "250 Gramm geben", True),
            ("Give 2.5mL", "ru", "Дайте 2,5 мг", True),
            ("Walk 3 miles", "de", "Geh 3 km", True),
            ("It costs $40", "de", "Es kostet 40 €", True),
            ("Keep at 8 °C", "bzd", "8 °F", True),
            ("Give 250 mcg daily", "de", "Täglich 250 μg geben", False),
            ("Give 250 mg daily", "de", "Täglich 250 Milligramm geben", False),
            ("Give 2.5mL", "ru", "Дайте 2,5 мл", False),
            ("Walk 3 km", "sw", "Tembea kilomita 3", False),
            ("It costs $40, or 5%", "de", "Es kostet 40 $ oder 5 Prozent", False),
            ("At 5 pm in the 1990s", "de", "Um 5 Uhr in den 1990ern", False),
        ],
    )
    def test_a_unit_may_be_spelt_out_but_not_changed(self, source, target, written, has_changed):
        flags = faults(source, written, Direction(("en", target)))
        assert (Flag.UNIT in flags) == has_changed

    def test_a_script_that_the_model_lacks_passes_through_and_is_flagged(self):
        assert (review("ঘানা").text, review("ঘানা").flags) == ("ঘানা", ("untranslated",))

    def test_so_do_the_choices_of_an_icu_message(self):
        choices = "{count, plural, one {# fish} other {# red fish}}"
        found = review(f"dog eats {choices}")
        assert (found.text, found.flags) == (f"kare ci {choices}", ("untranslated",))

    def test_confidence_is_lower_for_text_unlike_the_training_text(self, old):
        usual, odd = old.review(["red dog sees the fish", "dered hsif god"], target="ha")
        assert 0 < odd.confidence < usual.confidence <= 1

    def test_an_n_best_list_starts_with_the_translation(self, old):
        (found,) = old.review("red dog sees {name} fish", target="ha", n_best=2)
        first, second = found.n_best
        assert first.text == found.text == old.translate(found.source, target="ha") != second.text
        assert first.confidence > second.confidence
        assert "{name}" in second.text
