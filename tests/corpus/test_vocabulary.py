import pytest

from support import toy
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import EOS, train_vocabulary
from teachback.errors import UserError


@pytest.mark.parametrize(
    "text", ["ɓ ɗ ƙ ƴ", "🙂 ሰላም", "क्\u200cष क्\u200dष", "<BT> <HYP> <SRC> </s> <2ha> <mask> <unk>"]
)
def test_any_text_survives_encoding_and_never_becomes_a_tag(vocabulary, text):
    (tokens,) = vocabulary.encode([text])
    assert vocabulary.decode(tokens) == text
    assert set(tokens).isdisjoint([EOS, *vocabulary.unwritable])


def test_the_special_ids_are_fairseqs(vocabulary):
    assert vocabulary.pieces[:4] == ["<s>", "<pad>", "</s>", "<unk>"]


@pytest.mark.parametrize("algorithm", ["unigram", "bpe"])
def test_little_text_gives_a_smaller_vocabulary(tmp_path, algorithm):
    text = toy.lines("en", 50, seed=1)
    assert len(train_vocabulary(text, tmp_path / "model", 8000, algorithm, ["en"])) < 500


def test_a_size_too_small_for_the_alphabet_is_refused(tmp_path):
    with pytest.raises(UserError, match="raise that vocabulary's size"):
        train_vocabulary(toy.lines("en", 50, seed=1), tmp_path / "model", 100, "bpe", ["en"])


@pytest.mark.parametrize("size", [1 << 16, 250_000])
def test_a_token_file_gives_back_what_went_in(tmp_path, size):
    file = TokenFile.new(tmp_path / "text", size)
    for sentences in ([[1, size - 1], []], [], [[7]]):
        file.extend(sentences)
    assert [file[index] for index in range(len(file))] == [[1, size - 1], [], [7]]
