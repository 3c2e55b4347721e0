from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pytest

from support import toy
from support.models import token_file, toy_stream
from teachback.config.models import Masking, Noise, Training
from teachback.corpus.vocabulary import HYP, SRC
from teachback.training.data.dae import Denoising
from teachback.training.data.examples import Example, TranslationTask
from teachback.training.data.mixture import Mixture, Part, Task
from teachback.training.data.mlm import MaskedWords
from teachback.training.data.sampler import Sampler, permutation
from teachback.training.optim.schedules import learning_rate_at


@dataclass
class Numbered:
    """Each example holds its own index, and has the stream's name as its task."""

    name: str
    size: int
    tokens: int = 1
    is_noised = False

    def __len__(self):
        return self.size

    def sizes(self, indices):
        return np.full(len(indices), self.tokens)

    def example(self, index, rng, progress):
        return Example(self.name, [index] * self.tokens, [index])


def shares(examples):
    counts = Counter(example.task for example in examples)
    return {name: count / counts.total() for name, count in counts.items()}


def batches(mixture, updates, batch_tokens=20_000, seed=1):
    return list(map(Sampler(mixture, batch_tokens, updates, seed).batch, range(1, updates + 1)))


def by_size(temperature):
    directions = [[Part(Numbered("large", 32_000))], [Part(Numbered("small", 1_000))]]
    return Mixture([Task(directions)], temperature)


@pytest.mark.parametrize(("temperature", "small"), [(1, 1 / 33), (5, 1 / 3), (1000, 1 / 2)])
def test_directions_are_drawn_by_their_size_to_the_power_of_one_over_t(temperature, small):
    (batch,) = batches(by_size(temperature), updates=1)
    assert shares(batch)["small"] == pytest.approx(small, abs=0.01)


def test_the_temperature_can_rise_over_training():
    first, last = batches(by_size([1, 5]), updates=2)
    assert shares(first)["small"] == pytest.approx(1 / 33, abs=0.01)
    assert shares(last)["small"] == pytest.approx(1 / 3, abs=0.01)


def test_task_proportions_follow_their_schedule_whatever_the_sizes():
    weights = {"mt": [0.4, 0.8], "mlm": [0.2, 0.0], "dae": [0.4, 0.2]}
    sizes = {"mt": 10, "mlm": 100_000, "dae": 500}
    tasks = [Task([[Part(Numbered(name, sizes[name]))]], weights[name]) for name in weights]

    first, middle, last = map(shares, batches(Mixture(tasks), updates=3))

    assert first == pytest.approx({"mt": 0.4, "mlm": 0.2, "dae": 0.4}, abs=0.01)
    assert middle == pytest.approx({"mt": 0.6, "mlm": 0.1, "dae": 0.3}, abs=0.01)
    assert last == pytest.approx({"mt": 0.8, "dae": 0.2}, abs=0.01)


def test_an_empty_stream_is_never_drawn():
    mixture = Mixture.of([Part(Numbered("empty", 0), 5), Part(Numbered("full", 3))])
    assert shares(*batches(mixture, updates=1, batch_tokens=100)) == {"full": 1}


def test_a_batch_ends_with_the_example_that_fills_its_budget():
    mixture = Mixture.of([Part(Numbered("text", 50, tokens=7))])
    assert [len(batch) for batch in batches(mixture, updates=3, batch_tokens=100)] == [15] * 3


def test_every_example_is_seen_once_an_epoch_in_a_new_order():
    drawn = chain(*batches(Mixture.of([Part(Numbered("text", 50))]), updates=10, batch_tokens=10))
    indices = [example.target[0] for example in drawn]
    assert sorted(indices[:50]) == sorted(indices[50:]) == list(range(50))
    assert indices[:50] != indices[50:]


@pytest.mark.parametrize("done", [1, 5, 7])
def test_a_new_sampler_continues_where_another_stopped(done):
    mixture = Mixture.of([Part(Numbered("a", 25)), Part(Numbered("b", 7)), Part(Numbered("c", 0))])
    first = Sampler(mixture, 10, 12, seed=1)
    before = [first.batch(update) for update in range(1, done + 1)]
    second = Sampler(mixture, 10, 12, seed=1, drawn=first.drawn)
    after = [second.batch(update) for update in range(done + 1, 13)]
    assert before + after == batches(mixture, 12, batch_tokens=10)


@pytest.fixture
def multitask(vocabulary, tmp_path):
    text = token_file(toy.lines("en", 40, seed=1), vocabulary, tmp_path)
    streams = [
        TranslationTask("mt", text, text, tags=[5], target_tags=[5, 6]),
        Denoising("en", text, vocabulary, Noise()),
        MaskedWords("en", text, vocabulary, Masking()),
    ]
    return Mixture.of(list(map(Part, streams)))


@pytest.mark.parametrize("processes", [2, 3, 8])
def test_each_process_makes_only_its_share_of_the_same_noised_examples(multitask, processes):
    whole = Sampler(multitask, 2000, 3, seed=1)
    ranks = [Sampler(multitask, 2000, 3, seed=1) for _ in range(processes)]
    for update in (1, 2, 3):
        shares = [each.batch(update, rank, processes) for rank, each in enumerate(ranks)]
        assert Counter(map(repr, chain(*shares))) == Counter(map(repr, whole.batch(update)))
        assert max(map(len, shares)) - min(map(len, shares)) <= 1
    assert all(each.drawn == whole.drawn for each in ranks)


def test_a_sentence_that_is_drawn_twice_in_an_update_gets_new_noise(multitask):
    (batch,) = batches(multitask, updates=1)
    noised = [each for each in batch if each.task == "dae"]
    assert len({tuple(each.source) for each in noised}) > 5 * 40


def test_a_streams_sizes_are_those_of_its_examples(multitask):
    translation, _, masked = multitask.streams
    for stream in (translation, masked):
        examples = (stream.example(index, np.random.default_rng(), 0) for index in range(40))
        assert stream.sizes(np.arange(40)).tolist() == [each.size for each in examples]


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 1024, 1025, 70_001])
def test_a_permutation_holds_each_index_once(size):
    assert sorted(chain(*permutation(size, (1, 2)))) == list(range(size))


@pytest.mark.parametrize(
    ("decay", "rates"),
    [
        ("linear", {1: 0.01, 100: 1, 301: 0.5, 500: 1 / 400}),
        ("inverse_sqrt", {50: 0.5, 100: 1, 400: 0.5}),
    ],
)
def test_the_learning_rate_warms_up_and_decays(decay, rates):
    training = Training(updates=500, warmup_updates=100, learning_rate=1.0, decay=decay)
    assert {update: learning_rate_at(update, training) for update in rates} == pytest.approx(rates)


def test_concatenation_joins_sentences_of_one_stream_and_reads_the_same_ones(vocabulary, tmp_path):
    tagged = [
        toy_stream(name, 300, name, vocabulary, tmp_path, [tag])
        for name, tag in (("en-ha", HYP), ("ha-en", SRC))
    ]
    mixture = Mixture.of(list(map(Part, tagged)))

    def tokens(examples):
        return Counter((x.source[0], y) for x in examples for y in x.source[1:-1] + x.target[:-1])

    plain = Sampler(mixture, 4000, 9, seed=1).batch(1)
    joined = Sampler(mixture, 4000, 9, seed=1, concatenation=0.4).batch(1)
    shares = [Sampler(mixture, 4000, 9, 1, concatenation=0.4).batch(1, n, 2) for n in (0, 1)]

    assert tokens(joined) == tokens(plain)
    assert sum(each.sentences for each in joined) == len(plain)
    assert {each.sentences for each in joined} == {1, 2, 3, 4}
    assert sorted(shares[0] + shares[1]) == sorted(joined)
