import random
import re

import pytest

from support import toy
from support.models import EN_HA
from support.translating import HAUSA, Dictionary, losing_stand_ins
from teachback.config.languages import Direction
from teachback.corpus.folder import column_file
from teachback.training.data.corpora import TrainingData
from teachback.training.data.offers import Offers, with_offers
from teachback.translation.text.glossary import Glossary
from teachback.translation.text.translator import TextTranslator
from teachback.translation.translator import Hypothesis

TERMS = [("dog", "kwikwiyo"), ("old bird", "mujiya"), ("bird", "kaza"), ("Red Fish", "Red Fish")]


class Taught(Dictionary):
    """It copies what it is offered, between braces. `then` errs."""

    takes_terms = True

    def n_best(self, lines, direction, count):
        self.shown += lines
        copied = [re.sub(r"\{[^|]*\|", "{", line) for line in lines]
        return Dictionary(self.then).n_best(copied, direction, count)


def review(system, line, terms=TERMS):
    glossaries = {EN_HA: Glossary(terms, EN_HA)}
    (found,) = TextTranslator(system, glossaries=glossaries).review([line], EN_HA)
    return found.text, found.flags


@pytest.mark.parametrize(
    ("language", "terms", "text", "found"),
    [
        ("en", "vaccine;polio vaccine", "Polio vaccines, a vaccine's", "Polio vaccines;vaccine"),
        ("en", "pain;plan;glasses;organ", "paint plant glass organization", ""),
        ("en", "WHO;COVID-19;C++", "who has COVID-19? WHO, in C++", "COVID-19;WHO;C++"),
        ("ha", "sarki;jama'a;ruwa", "Sarkin jama’a ruwaye", "Sarkin;jama’a"),
        ("tr", "ilaç;ışık", "İLAÇ Işık", "İLAÇ;Işık"),
        ("zh", "疫苗", "接种疫苗。", "疫苗"),
    ],
)
def test_a_term_is_found_as_whole_words_with_a_short_ending(language, terms, text, found):
    glossary = Glossary([(x, "x") for x in terms.split(";")], Direction((language, "de")))
    assert ";".join(text[x.start : x.end] for x in glossary.find(text)) == found


@pytest.mark.parametrize("system", [Taught, Dictionary])
@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("the old bird sees the dog.", "wannan mujiya gani wannan kwikwiyo."),
        ("Dog sees {name} and <b>bird</b>", "Kwikwiyo gani {name} kuma <b>kaza</b>"),
        ("the Red Fish eats red fish", "wannan Red Fish ci ja kifi"),
        ("the dog | the fish", "wannan kwikwiyo | wannan kifi"),
        ("THE DOG EATS FISH", "WANNAN KWIKWIYO CI KIFI"),
    ],
)
def test_any_model_gives_the_glossarys_terms(system, line, wanted):
    assert review(system(), line) == (wanted, ())


def test_a_taught_model_may_add_an_ending_and_any_other_copy_is_mended_in_one_pass():
    system = Taught(lambda text: text.replace("kwikwiyo", "kwikwiyon").replace("kaza", "kazza"))
    assert review(system, "the dogs and the bird") == ("wannan kwikwiyon kuma wannan kaza", ())
    assert system.shown == ["the{ dogs| kwikwiyo} and the{ bird| kaza}"]


def test_braces_that_a_taught_model_makes_up_are_removed():
    assert review(Taught(lambda text: f"{{ {text}}}"), "the fish") == ("wannan kifi", ())


def test_a_term_that_a_taught_model_drops_gets_a_second_try():
    system = Taught(lambda text: re.sub(r"\{.*\}", "", text))
    assert review(system, "the dog eats") == ("wannan kwikwiyo ci", ())
    assert system.shown[1:] == ["the [1] eats"]


def test_an_untaught_model_gives_the_hypothesis_that_has_the_term():
    system = Dictionary()
    system.n_best = lambda lines, _, count: [
        [Hypothesis("kare ya ci", -0.1), Hypothesis("kwikwiyo ya ci", -0.2)][:count] for _ in lines
    ]
    assert review(system, "dog eats") == ("kwikwiyo ya ci", ())


@pytest.mark.parametrize(
    ("then", "line", "terms", "wanted"),
    [
        (losing_stand_ins, "the dog eats", TERMS, ("wannan kare ci", ("term",))),
        (str, "the dogs eats", TERMS, ("wannan kwikwiyo ci", ("term ending",))),
        (str, "the dog eats", [("Dog", "Bingo")], ("wannan kare ci", ("term",))),
        (str, "the infection", [("infected", "x")], ("wannan infection", ("term",))),
        (str, "the <b>old</b> dog", [("old dog", "x")], ("wannan <b>tsoho</b> kare", ("term",))),
    ],
)
def test_what_is_missed_or_in_doubt_is_flagged(then, line, terms, wanted):
    assert review(Dictionary(then), line, terms) == wanted


def test_a_term_needs_no_model_if_it_stands_alone_or_the_model_cannot_read_it():
    assert review(system := Dictionary(), "Old bird:") == ("Mujiya:", ())
    assert not system.shown
    terms = [("Zürich", "Zurik"), ("Médecins and Old Frontières",) * 2]
    assert review(system, "Zürich", terms) == ("Zurik", ())
    assert review(system, "Médecins and Old Frontières sees Zürich", terms) == (
        "Médecins and Old Frontières gani Zurik",
        (),
    )


def test_term_accuracy_counts_each_time_that_a_term_is_due():
    glossary = Glossary(TERMS, EN_HA)
    sources, translations = ["dog and dog", "bird", "old bird"], ["kwikwiyon", "Kaza", "mujiya"]
    assert glossary.accuracy(sources, translations) == {"terms": 75}
    assert glossary.accuracy(["fish"], ["kifi"]) == {}


def test_training_offers_are_the_pairs_own_words_and_leave_its_text_whole():
    rows = toy.rows(["ha", "en"], 800, "train")
    offered = list(with_offers(rows, source_column=1))
    changed = [(x, y) for x, y in zip(rows, offered, strict=True) if x != y]
    assert 25 < len(changed) < 75
    for row, (target, source) in changed:
        assert tuple(re.sub(r"\|[^}]*|[{}]", "", x).strip() for x in (target, source)) == row
        offers = re.findall(r"\{ ([^|]+)\| ([^}]+)\}", source)
        assert [" ".join(map(HAUSA.get, x.split())) for x, _ in offers] == [x for _, x in offers]
        assert re.findall(r"\{ ([^}]+)\}", target) == [x for _, x in offers]


def test_a_training_term_is_at_times_offered_without_its_ending():
    offers = Offers([("kings", "sarkin"), ("chief", "sarki")] * 5)
    assert {offers.example("kings", "sarkin", random.Random(seed)) for seed in range(20)} == {
        ("{ kings| sarkin}", "{ sarkin}"),
        ("{ kings| sarki}", "{ sarkin}"),
    }


def test_each_direction_of_a_bitext_has_its_offers_in_its_own_source(vocabulary, context):
    folder = context.scratch / "bitext"
    columns = zip(*toy.rows(["en", "ha"], 200, "train"), strict=True)
    for language, column in zip(("en", "ha"), columns, strict=True):
        toy.write(column_file(folder, language), column)
    data = TrainingData(vocabulary, 100, context.events, context.scratch, learns_terms=True)
    for direction in (EN_HA, EN_HA.reverse):
        (part,) = data.genuine(str(direction), folder, direction)
        sides = part.stream.source, part.stream.target
        source, target = (" ".join(vocabulary.decode(x[n]) for n in range(200)) for x in sides)
        assert source.count("|") == target.count("{") > 0 == target.count("|")
    assert not list(with_offers([]))
