import random

import pytest
from sacrebleu.significance import PairedTest

from support import toy
from teachback.evaluation.metrics import METRICS, make_metric, with_gaps
from teachback.evaluation.significance import Bootstrap

REFERENCES = toy.lines("en", 80, seed=0)
SECOND = [line if number % 3 else "" for number, line in enumerate(toy.lines("en", 80, seed=1))]


def spoilt(share, seed):
    rng = random.Random(seed)
    return [" ".join("x" if rng.random() < share else w for w in x.split()) for x in REFERENCES]


@pytest.mark.parametrize("references", [[REFERENCES], [REFERENCES, SECOND]])
@pytest.mark.parametrize("name", METRICS)
def test_intervals_and_p_values_are_sacrebleus(name, references):
    systems = [("baseline", spoilt(0.3, 1)), ("alike", spoilt(0.28, 2)), ("better", spoilt(0.1, 3))]
    test = PairedTest(systems, {name: make_metric(name, "en")}, with_gaps(references), "bs")
    _, theirs = test()[1].values()

    bootstrap = Bootstrap(name, references, "en")
    ours = [bootstrap.resample(lines) for _, lines in systems]

    assert [each.score for each in ours] == pytest.approx([each.score for each in theirs])
    assert [each.interval for each in ours] == pytest.approx([x.ci for x in theirs], abs=1e-3)
    alike, better = (each.p_value(ours[0]) for each in ours[1:])
    assert [alike, better] == pytest.approx([each.p_value for each in theirs[1:]])
    assert better < 0.01 < alike


def test_the_same_translations_do_not_differ_significantly():
    bootstrap = Bootstrap("bleu", [REFERENCES], "en")
    assert bootstrap.resample(spoilt(0.3, 1)).p_value(bootstrap.resample(spoilt(0.3, 1))) == 1
