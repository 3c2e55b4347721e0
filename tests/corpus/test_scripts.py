"""Scripts without spaces, or with many characters, and entities."""

import random
from functools import partial

import pytest
import sacrebleu

from teachback.config.data import Filters
from teachback.corpus.filters.cleaner import Account, Cleaner
from teachback.corpus.filters.machine_output import unfit_output
from teachback.corpus.filters.rules import training_filters
from teachback.corpus.language_id.identifiers import Cld2, wrong_language
from teachback.corpus.normalisation import matching_key
from teachback.corpus.readers.segments import Segment
from teachback.corpus.scripts import pieces_for_characters
from teachback.corpus.vocabulary import train_vocabulary
from teachback.errors import UserError
from teachback.evaluation import metrics

LONG = "The municipal authorities have postponed the inauguration of the new library building."
THAI = "พรุ่งนี้ฝนจะตกหนักทางภาคเหนือของประเทศ"


def cleaned(rows, pair, held_out=()):
    filters = partial(training_filters, Filters(), pair.split("-"), map(matching_key, held_out))
    account, segments = Account(), [Segment(row, "line", 1) for row in rows]
    return list(Cleaner(filters).clean(segments, account)), dict(account.dropped)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("zh", "市府推迟新图书馆启用。"),
        ("ja", "市は新図書館の開館を延期した。"),
        ("ko", "시는 새 도서관 개관을 미뤘다."),
    ],
)
def test_a_faithful_translation_in_a_dense_script_is_kept(language, text):
    assert cleaned([(LONG, text)], f"en-{language}") == ([(LONG, text)], {})
    assert unfit_output((LONG, text)) is None


@pytest.mark.parametrize("row", [(LONG, "好的。"), ("Yes, it is.", "市府推迟新图书馆启用，" * 3)])
def test_lengths_that_differ_in_any_script_are_dropped(row):
    assert cleaned([row], "en-zh") == ([], {"length ratio": 1})


def test_a_copy_is_found_without_spaces():
    assert cleaned([("市府推迟新图书馆启用。",) * 2], "zh-yue") == ([], {"untranslated": 1})


def test_a_line_without_spaces_has_its_language_identified():
    find_fault = wrong_language(Cld2(), 0, {"lo"}, min_words=4)
    assert (find_fault((THAI,)), find_fault((THAI[:8],))) == ("identified as th", None)


def test_the_room_for_characters_holds_a_large_script(tmp_path):
    rng, han = random.Random(0), [chr(0x4E00 + n) for n in range(3500)]
    lines = ["".join(rng.choices(han, k=20)) for _ in range(1000)]
    size = 400 + pieces_for_characters(["en", "cmn", "zho_Hant"])
    assert len(train_vocabulary(lines, tmp_path / "v", size, "bpe", ["zh"])) == size == 5400
    assert pieces_for_characters(["en", "hi", "zh_Latn", "qaa"]) == 0


@pytest.mark.parametrize("language", ["zh", "zho", "cmn_Hans", "zho_Hant", "yue", "zh_v2"])
def test_chinese_is_scored_alike_however_its_code_is_spelt(language):
    guess, reference = ["市府推迟图书馆启用。"], ["市府推迟新图书馆启用。"]
    found = metrics.score(guess, reference, language)
    assert "tok:zh" in found["bleu_signature"]
    assert found["bleu"] == sacrebleu.corpus_bleu(guess, [reference], tokenize="zh").score


@pytest.mark.parametrize(
    ("language", "text"),
    [("th", THAI), ("qaa", THAI), ("khm_Khmr", "ថ្ងៃនេះមានភ្លៀង"), ("my", "ဒီနေ့မိုးရွာတယ်")],
)
def test_a_script_without_spaces_is_scored_by_the_character(language, text):
    same, close = (metrics.score([each], [text], language) for each in (text, text[:-3]))
    assert "tok:char" in same["bleu_signature"]
    assert 50 < close["bleu"] < same["bleu"] == pytest.approx(100)


def test_a_tokeniser_that_is_not_installed_is_named_before_any_scoring(monkeypatch):
    monkeypatch.setattr(metrics, "find_spec", lambda _: None)
    japanese, korean = metrics.missing_tokenisers(["en", "jpn_Jpan", "kor", "ja_Latn", "zh"])
    assert "[ja] extra" in japanese
    assert "[ko] extra" in korean
    with pytest.raises(UserError, match=r"\[ja\] extra"):
        metrics.score(["雨"], ["雨"], "ja")


def test_entities_are_decoded_and_the_pairs_kept():
    rows = [
        ("It&apos;s &quot;hot&quot; &#91;1&#x5D;", "C&amp;apos;est&nbsp;l&#39;&eacute;t&eacute;"),
        ("R&D; ?a=1&copy=2 &notit;", "R&D; et ?a=1&copy=2"),
        ("Press &lt;b&gt;Save", "Appuyez ici"),
    ]
    assert cleaned(rows, "en-fr") == ([('It\'s "hot" [1]', "C'est l'été"), rows[1]], {"markup": 1})


@pytest.mark.parametrize("forms", [("It&apos;s hot", "It's hot"), ("It's hot", "It&apos;s hot")])
def test_entities_do_not_hide_a_test_sentence(forms):
    assert cleaned([(forms[0], "Il fait chaud")], "en-fr", [forms[1]]) == ([], {"held out": 1})
