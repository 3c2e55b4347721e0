import numpy as np

from support import toy
from teachback.corpus.token_file import TokenFile
from teachback.training.data.loanwords import Loanwords


def test_some_pairs_get_one_new_word_on_both_sides_and_lose_none(vocabulary, tmp_path):
    text = TokenFile.new(tmp_path / "text", len(vocabulary))
    text.extend(vocabulary.encode(["Abakaliki Maiduguri Ogbomosho"]))
    loanwords, rng, added = Loanwords.of(text, vocabulary, 0.5), np.random.default_rng(0), []

    for pair in toy.rows(["en", "ha"], 200, 0):
        changed = map(vocabulary.decode, loanwords.added(*vocabulary.encode(pair), rng))
        sides = [(x.split(), y.split()) for x, y in zip(pair, changed, strict=True)]
        in_source, in_target = ([x for x in after if x not in before] for before, after in sides)
        assert in_source == in_target
        assert all([x for x in after if x not in in_source] == before for before, after in sides)
        added += in_source

    assert 80 < len(added) < 120
    assert len(set(added)) > 40
