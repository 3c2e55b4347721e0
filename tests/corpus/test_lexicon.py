import random

from teachback.corpus.lexicon import Lexicon


def test_words_are_paired_whatever_their_order():
    rng, pairs = random.Random(0), []
    for _ in range(300):
        words = rng.sample(range(40), 6)
        pairs.append(([f"s{x}" for x in words], [f"t{x}" for x in rng.sample(words, 6)]))

    best = Lexicon.learn(pairs).best()

    assert {word: best[word][0] for word in best} == {f"s{x}": f"t{x}" for x in range(40)}
    assert min(probability for _, probability in best.values()) > 0.5


def test_no_text_gives_an_empty_lexicon():
    assert Lexicon.learn([([], ["a"])]).best() == {}
