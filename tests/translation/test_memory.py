import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.models import EN_HA
from support.translating import Dictionary
from teachback.translation.text.memory import Memory
from teachback.translation.text.spans import BREAK, FORMAT, MARK, MARKS, TAG, WORD, without_marks
from teachback.translation.text.translator import TextTranslator


def review(line, segments, system=None, **options):
    translator = TextTranslator(system or Dictionary()).with_memories({EN_HA: Memory(segments)})
    return translator.review([line], EN_HA, **options)[0]


def test_an_exact_match_comes_back_as_it_was_approved_with_no_decoding():
    segments = [("the café dog", "old"), ("the  cafe\u0301 dog ", "Kare\xa0: <b>5</b>")]
    found = review("the café\u200b dog", segments, system := Dictionary())
    assert (found.text, found.is_approved, found.flags) == ("Kare\xa0: <b>5</b>", True, ())
    assert not system.shown


@pytest.mark.parametrize("line", ["The dog eats 5.", "the dog eats 6.", "the dog eats 5?"])
def test_any_other_line_is_translated_and_may_be_shown_its_near_match(line):
    segments = [("small fish", "kifi"), ("the dog eats 5.", "APPROVED")]
    found = review(line, segments, near_matches=True)
    assert (found.is_approved, "kare" in found.text) == (False, True)
    assert (found.near_match.text, round(found.near_match.similarity, 2)) == ("APPROVED", 0.93)
    assert review(line, segments).near_match is None
    assert review("red bird", segments, near_matches=True).near_match is None


def test_the_sentences_of_a_paragraph_and_the_lines_of_a_segment_are_looked_up():
    segments = [("The dog eats.", "Ya ci."), ("Red fish.\nOld bird.", "Kifi.\nTsuntsu.")]
    partly, wholly = (review(f"The dog eats. {x}", segments) for x in ("Small dog.", "Old bird."))
    assert (partly.text, partly.is_approved) == ("Ya ci. Ƙarami kare.", False)
    assert (wholly.text, wholly.is_approved) == ("Ya ci. Tsuntsu.", True)


@pytest.mark.parametrize(
    ("line", "approved", "wanted", "flags"),
    [
        ("the ^red^ dog eats", "wannan kare ja ya ci", "wannan kare ^ja^ ya ci", ()),
        ("the ^red^ dog eats", "to, wannan ja, kare ci", "to, wannan ^ja^, kare ci", ()),
        ("the dog sees @, and eats", "kare ya gani, kuma ci", "kare ya gani @, kuma ci", ()),
        ("red dog/old bird", "ja kwikwiyo tsoho kaza", "ja kwikwiyo/tsoho kaza", ()),
        ("~the dog~", "Kwikwiyo.", "~Kwikwiyo.~", ()),
        ("the ^red^ dog", "a b c", "a ^b^ c", ("put back",)),
    ],
)
def test_a_documents_markup_goes_beside_the_same_words(line, approved, wanted, flags):
    marks = str.maketrans("^@/~", FORMAT + WORD + BREAK + TAG)
    line = line.translate(marks)
    found = review(line, [(without_marks(line), approved)])
    assert (found.text, found.flags, found.is_approved) == (wanted.translate(marks), flags, True)


def test_tags_come_from_the_line_unless_the_memory_has_the_very_same():
    line = 'the <a href="new">red dog</a> eats'
    assert review(line, [("the red dog eats", "wannan ja kare ya ci")]).text == (
        'wannan <a href="new">ja kare</a> ya ci'
    )
    assert not review(line, [(line.replace("new", "old"), "x")]).is_approved


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*MARKS, "dog", "red", " ", " ", ". "])).map("".join),
    st.lists(st.sampled_from(["kare", "ja", "ya", " ", " ", "\xa0", ".", "犬"])).map("".join),
)
def test_no_mark_and_no_approved_letter_is_lost(line, approved):
    line, approved = f"fish {line}", f"{approved}!"
    text = review(line, [(without_marks(line), approved)]).text
    assert sorted(MARK.findall(text)) == sorted(MARK.findall(line))
    assert "".join(without_marks(text).split()) == "".join(approved.split())
    assert len(without_marks(text).split()) >= len(approved.split())
