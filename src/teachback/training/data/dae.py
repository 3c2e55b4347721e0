"""Denoising auto-encoding: rebuild a sentence from a damaged copy, under its language's tag."""

from itertools import chain

from numpy.random import Generator

from teachback.config.models import Noise
from teachback.corpus.vocabulary import EOS, MASK, Tokens
from teachback.training.data.examples import Example
from teachback.training.data.monolingual import MonolingualTask
from teachback.training.optim.schedules import value_at

Words = list[Tokens]


class Denoising(MonolingualTask[Noise]):
    task = "dae"

    def example(self, index: int, rng: Generator, progress: float) -> Example:
        tokens, noise = self.text[index], self.settings
        words = self.vocabulary.words(tokens)
        words = swap(words, value_at(noise.swap_rate, progress), noise.swap_distance, rng)
        words = drop_or_blank(
            words, value_at(noise.drop_rate, progress), value_at(noise.blank_rate, progress), rng
        )
        words = infill(words, value_at(noise.infill_rate, progress), noise.mean_span, rng)
        tag = self.vocabulary.language_tag(self.language)
        target = [tag, *tokens] if self.tags_target else tokens
        return Example(self.task, [tag, *chain.from_iterable(words), EOS], [*target, EOS])


def swap(words: Words, rate: float, distance: int, rng: Generator) -> Words:
    """`rate` of the words trade places, each with one at most `distance` away."""
    words = list(words)
    unmoved = list(range(len(words)))
    for _ in range(_round_at_random(rate * len(words) / 2, rng)):
        if len(unmoved) < 2:
            break
        first = unmoved.pop(place := int(rng.random() * len(unmoved)))
        around = unmoved[max(0, place - distance) : place + distance]
        if near := [other for other in around if abs(other - first) <= distance]:
            second = near[int(rng.random() * len(near))]
            unmoved.remove(second)
            words[first], words[second] = words[second], words[first]
    return words


def drop_or_blank(words: Words, drop_rate: float, blank_rate: float, rng: Generator) -> Words:
    """A dropped word leaves no trace. A blanked one leaves a mask."""
    return [
        [MASK] if draw < drop_rate + blank_rate else word
        for word, draw in zip(words, rng.random(len(words)).tolist(), strict=True)
        if draw >= drop_rate
    ]


def infill(words: Words, rate: float, mean_span: float, rng: Generator) -> Words:
    """Hides `rate` of the words in spans of Poisson length, behind one mask a span.

    The last span is cut to keep the rate. A span of length 0 inserts a mask.
    """
    to_hide = _round_at_random(rate * len(words), rng)
    if not to_hide:
        return words
    gaps = len(words) - to_hide + 1  # around the words that stay; one span a gap, so none touch
    spans: list[int] = []
    while (left := to_hide - sum(spans)) > 0:
        is_last_gap = len(spans) == gaps - 1
        spans.append(left if is_last_gap else min(left, int(rng.poisson(mean_span))))
    places = rng.permutation(gaps)[: len(spans)].tolist()

    noised: Words = []
    hidden = position = 0
    for kept_before, span in sorted(zip(places, spans, strict=True)):
        noised += words[position : kept_before + hidden]
        noised.append([MASK])
        hidden += span
        position = kept_before + hidden
    return noised + words[position:]


def _round_at_random(amount: float, rng: Generator) -> int:
    """Right on average, so that short sentences get their share of noise."""
    return int(amount + rng.random())
