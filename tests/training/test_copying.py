import random

from support import toy
from support.models import EN_HA, spec_of, token_file, toy_stream, train
from teachback import Translator
from teachback.training.data.examples import TranslationTask
from teachback.training.data.mixture import Mixture, Part
from teachback.training.data.stand_ins import copying_example, with_stand_ins


def test_a_model_learns_to_copy_what_stands_in_for_a_placeholder(vocabulary, tmp_path):
    def with_word(row, word, place):
        return tuple(" ".join([*x.split()[:place], word, *x.split()[place:]]) for x in row)

    rng = random.Random(0)
    rows = toy.rows(["en", "ha"], 4000, "train")
    rows = [with_word(row, "bomvu", rng.randrange(5)) for row in rows]  # a name, on both sides
    sides = (token_file(x, vocabulary, tmp_path) for x in zip(*with_stand_ins(rows), strict=True))
    mixture = Mixture.of([Part(TranslationTask(str(EN_HA), *sides))])
    dev = [toy_stream("en-ha", 30, "dev", vocabulary, tmp_path)]
    train(spec_of(vocabulary, mixture, dev, updates=900, validate_every=900), tmp_path)

    tests = [with_word(x, "{name}", rng.randrange(4)) for x in toy.rows(["en", "ha"], 40, "test")]
    found = Translator(tmp_path / "system", threads=1).review(source for source, _ in tests)
    copied = [x.text == wanted and not x.flags for x, (_, wanted) in zip(found, tests, strict=True)]
    assert sum(copied) >= 20


def test_a_training_example_has_stand_ins_at_words_that_correspond():
    pair = "Musa saw 12 birds in Kano.", "A Kano, Musa ya ga tsuntsaye 12."
    examples = {copying_example(*pair, random.Random(seed)) for seed in range(200)}
    assert ("[1] saw 12 birds in [2].", "A [2], [1] ya ga tsuntsaye 12.") in examples
    assert (
        "Musa saw [1] 12 [2] birds in Kano.",
        "A Kano, Musa ya ga tsuntsaye [1] 12 [2].",
    ) in examples
    assert copying_example("red dog.", "ja kare.", random.Random(0)) == (
        "red dog [1].",
        "ja kare [1].",
    )
    assert copying_example("red dog [3]", "ja kare", random.Random(0)) == ("red dog [3]", "ja kare")
