"""Every character of a source reaches the model, comes back or is flagged."""

import json
import shutil
import string
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import hugging_face
from support.models import EN_HA
from teachback.config.models import Decoding, Runtime
from teachback.corpus.normalisation import normalise
from teachback.pretrained.converter import convert
from teachback.pretrained.hub import Snapshot
from teachback.translation.characters import Repertoire
from teachback.translation.foreign_pieces import load_tokeniser
from teachback.translation.text.translator import TextTranslator
from teachback.translation.translator import Hypothesis, load_system

PIECES = [
    *["red", "dog", "Kano", "BBC", "m+k+", "o`g`il", "!Xun", "ye'", "ᎣᏏᏲ", "ঘানা", "我们", "naïve"],
    *["Łódź", "µg", "5 µl", "12", "3.5", "٣", "½", "₦", "€", "°", "“", "”", "’", "—", "…", "¿"],
    *["{a}", "%s", "%1$d", ":name", "%town%", "<b>", "</b>", "**", "_", "[", "]", "[1]", "](a.md)"],
    *["`x`", "🙂", "a@b.org", *"()<>/:,;-%$\"'?!.*"],
]
LINES = st.lists(
    st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " "])).map("".join), max_size=12
).map(lambda pieces: normalise("".join(pieces)))


class Echo:
    """It copies the characters that it knows, and drops the others, as real models do."""

    directions = (EN_HA,)

    def __init__(self, known=None):
        self.known, self.shown = known, []

    def n_best(self, lines, direction, count):
        self.shown += lines
        read = ("".join(x for x in line if all(self.ranks(x))) for line in lines)
        return [[Hypothesis(normalise(each), -1)] for each in read]

    def ranks(self, text):
        return [1 if self.known is None or each in self.known else None for each in text]


def review(line, system):
    return TextTranslator(system).review([line], EN_HA)[0]


@pytest.mark.parametrize(
    ("line", "shown", "flags"),
    [
        ("“It’s red” — he said…", '"It\'s red" - he said...', ()),
        ("a ﬁne dog of ٣", "a fine dog of 3", ()),
        ("Give 400 µg of it", "Give [1] of it", ()),
        ("It is 37°C, so x ≤ y", "It is [1], so x [2] y", ()),
        ("We saw Łódź today", "We saw [1] today", ("untranslated",)),
        ("a naïve dog", "a naive dog", ("unknown character",)),
        ("a ɓera eats", "a ɓera eats", ("unknown character",)),
    ],
)
def test_what_a_vocabulary_lacks_has_an_equivalent_or_passes_through_or_is_flagged(
    line, shown, flags
):
    found = review(line, system := Echo(string.printable))
    assert (system.shown, found.flags) == ([shown], flags)
    assert (found.text == line) == ("[1]" in shown or "naive" in shown)


def test_a_name_that_is_copied_keeps_a_capital_that_the_model_lacks():
    found = review("we saw Ñuble", system := Echo(string.printable + "ñ"))
    assert (system.shown, found.text, found.flags) == (["we saw ñuble"], "we saw Ñuble", ())


def test_a_sign_that_is_a_letter_stays_with_its_word_even_if_the_model_lacks_it():
    found = review(line := "'yan m+k+ ye'", system := Echo(string.ascii_letters + " "))
    assert (system.shown, found.flags) == ([line], ("unknown character",))


@settings(max_examples=400, derandomize=True, deadline=None)
@given(LINES)
def test_a_translator_that_changes_nothing_returns_the_line(line):
    found = review(line, Echo())
    assert (found.text, found.flags) == (line, ())


@settings(max_examples=400, derandomize=True, deadline=None)
@given(LINES, st.sampled_from([string.printable, string.ascii_lowercase + " ."]))
def test_no_character_vanishes_without_a_flag(line, known):
    found, respell = review(line, system := Echo(known)), Repertoire(system.ranks).respell
    lost = Counter(respell(line).lower()) - Counter(respell(found.text).lower())
    assert not lost.keys() - {" "} or "unknown character" in found.flags


@pytest.fixture(scope="module", params=["opus_mt", "nllb"])
def pretrained(request, tmp_path_factory):
    """One with SentencePiece's files, and one with tokenizer.json alone. Both know few signs."""
    files, out = (tmp_path_factory.mktemp(name) for name in ("files", "system"))
    getattr(hugging_face, request.param)(files)
    (files / "sentencepiece.bpe.model").unlink(missing_ok=True)
    convert(Snapshot(files), [EN_HA], {}, None, False, out)
    return out


def load(folder, monkeypatch):
    """The system, and the pieces that its beam search was last given."""
    system, given = load_system(folder, Decoding(beam_size=1), Runtime(threads=1)), []
    real = system._search._search

    def search(sources, *arguments, **options):
        given[:] = [piece for source in sources for piece in source] or given
        return real(sources, *arguments, **options)

    monkeypatch.setattr(system._search, "_search", search)
    return system, given


def test_a_pretrained_model_is_given_only_pieces_that_it_has(pretrained, monkeypatch):
    system, given = load(pretrained, monkeypatch)
    found = review("red dog eats 400 µg \ufffd fish", system)
    assert "400 µg \ufffd" in found.text
    (vocabulary,) = pretrained.glob("ctranslate2/*_vocabulary.json")
    assert set(given) <= set(json.loads(vocabulary.read_text())) - {"<unk>"}


def test_a_teacher_gets_equivalents_too(pretrained, monkeypatch):
    system, given = load(pretrained, monkeypatch)
    system.translate(["Red Dog"], EN_HA)
    assert "▁red▁dog" in "".join(given)


def test_a_piece_that_only_the_tokeniser_has_is_flagged(pretrained, tmp_path, monkeypatch):
    copy = shutil.copytree(pretrained, tmp_path / "copy")
    (vocabulary,) = copy.glob("ctranslate2/*_vocabulary.json")
    pieces = json.loads(vocabulary.read_text())
    lost = max(load_tokeniser(copy).encode(["red dog"])[0], key=len)
    vocabulary.write_text(json.dumps(["another" if x == lost else x for x in pieces]))
    assert "unknown character" in review("red dog", load(copy, monkeypatch)[0]).flags
