"""Loads a system folder as something that translates: text in, text out, no torch."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from teachback.config.languages import Direction
from teachback.config.models import Decoding, Runtime
from teachback.corpus.normalisation import normalise
from teachback.corpus.vocabulary import BT_PIECE, HYP, SRC, WORD_START, Tokens
from teachback.errors import UserError
from teachback.translation.beam_search import (
    BeamSearch,
    Sentence,
    at_nearest_precision,
    without_float16,
)
from teachback.translation.characters import Repertoire
from teachback.translation.foreign_pieces import load_tokeniser, read_ranks
from teachback.translation.long_lines import Tokeniser, split_to_fit
from teachback.translation.manifest import (
    CTRANSLATE2,
    MEMBERS,
    CombinationManifest,
    Features,
    ImportedManifest,
    ModelManifest,
    PretrainedManifest,
    RescoringManifest,
    read_manifest,
    require_no_api,
)
from teachback.translation.sides import read_sides

M = TypeVar("M", ModelManifest, CombinationManifest, ImportedManifest)
Member = Callable[[Sequence[str]], list[str]]  # of a combination, in one direction


class Hypothesis(NamedTuple):
    text: str
    log_probability: float  # the mean over its pieces
    pieces: int = 1  # with </s>


Judged = list[tuple[Hypothesis, Features]]  # a line's candidates


class _Request(NamedTuple):
    """What the beam search is given."""

    sources: list[Sentence]
    expected_lengths: list[int]
    start: Sequence[str] = ()


class SentenceTranslator(ABC):
    """A model as it was trained: it takes each line for one sentence.

    Synthetic training text comes from this. Users' text goes through text/translator.py.
    """

    _search: BeamSearch
    takes_terms = False  # whether it has learnt to use those that it is offered

    def __init__(
        self, directions: Sequence[Direction], tokeniser: Tokeniser, max_sentence_tokens: int
    ) -> None:
        self.directions = directions
        self._tokeniser, self._max_tokens = tokeniser, max_sentence_tokens
        self._repertoire = Repertoire(self.ranks)

    def translate(self, lines: Sequence[str], direction: Direction) -> list[str]:
        """One line out for each line in, in order. Blank lines stay blank."""
        parts, request = self._prepare(lines, direction)
        translated = iter(self._search(*request))
        return [normalise(" ".join(self._text(next(translated)) for _ in line)) for line in parts]

    def n_best(
        self, lines: Sequence[str], direction: Direction, count: int
    ) -> list[list[Hypothesis]]:
        """From one to `count` hypotheses for each line. The first is what `translate` gives."""
        parts, request = self._prepare(lines, direction)
        found = iter(self._search.n_best(*request, count))
        return [self._joined([next(found) for _ in line]) for line in parts]

    @abstractmethod
    def ranks(self, text: str) -> list[int | None]:
        """Each piece's place in the vocabulary, commonest first. None for an unknown character."""

    def _prepare(
        self, lines: Sequence[str], direction: Direction
    ) -> tuple[list[list[str]], _Request]:
        """Cuts each line into parts that fit the model."""
        if direction not in self.directions:
            covered = ", ".join(map(str, self.directions))
            raise UserError(f"this system does not translate {direction}; it has {covered}")
        lines = self._spelt(lines)
        parts = [
            self._parts(normalise(line), len(tokens))
            for line, tokens in zip(lines, self._tokeniser.encode(lines), strict=True)
        ]
        return parts, self._request([part for line in parts for part in line], direction)

    def _spelt(self, lines: Sequence[str]) -> Sequence[str]:
        """Others' vocabularies turn a character that they lack into <unk>."""
        return [self._repertoire.respell(normalise(line)) for line in lines]

    def _parts(self, text: str, tokens: int) -> list[str]:
        if tokens > self._max_tokens:
            return split_to_fit(text, self._tokeniser, self._max_tokens)
        return [text] if text else []

    def _joined(self, parts: list[list[tuple[Sentence, float]]]) -> list[Hypothesis]:
        """The nth hypothesis of a line is made of the nth of each of its parts."""
        joined = [
            Hypothesis(
                normalise(" ".join(self._text(pieces) for pieces, _ in nth)),
                min(score for _, score in nth),
                sum(len(pieces) + 1 for pieces, _ in nth),
            )
            for nth in zip(*parts, strict=False)
        ]
        return joined or [Hypothesis("", 0.0)]

    @abstractmethod
    def _request(self, sentences: list[str], direction: Direction) -> _Request: ...

    @abstractmethod
    def _text(self, pieces: Sentence) -> str: ...


def load_system(
    folder: Path, decoding: Decoding, runtime: Runtime, first: Member | None = None
) -> SentenceTranslator:
    """`first` takes the place of a combination's first member, if that is behind an API."""
    if not first:
        require_no_api(folder)
    match read_manifest(folder):
        case CombinationManifest() as manifest:
            return _Combination(folder, manifest, decoding, runtime, first)
        case ImportedManifest() as manifest:
            return _Imported(folder, manifest, decoding, runtime)
        case PretrainedManifest() as manifest:
            return _Pretrained(folder, manifest, decoding, runtime)
        case RescoringManifest() as manifest:
            return Rescorer(folder, manifest, decoding, runtime)
        case manifest:
            assert isinstance(manifest, ModelManifest)
            return _Model(folder, manifest, decoding, runtime)


class _SubwordTranslator(SentenceTranslator, Generic[M]):
    def __init__(self, folder: Path, manifest: M, decoding: Decoding, runtime: Runtime) -> None:
        source, target = read_sides(folder, manifest)
        super().__init__(manifest.directions, source.vocabulary, manifest.max_sentence_tokens)
        self._manifest: M = manifest
        self._vocabulary, self._target = source.vocabulary, target.vocabulary
        self._unreadable = source.unreadable
        self._search = BeamSearch(
            folder / CTRANSLATE2, target.unwritable, manifest.positions, decoding, runtime
        )

    def ranks(self, text: str) -> list[int | None]:
        return [None if x in self._unreadable else x for x in self._vocabulary.encode([text])[0]]

    def _spelt(self, lines: Sequence[str]) -> Sequence[str]:
        """Ours spell it in bytes, as they did in training."""
        return lines if self._vocabulary.ids.get("<0x00>") else super()._spelt(lines)

    def _text(self, pieces: Sentence) -> str:
        return self._target.decode([self._target.ids[piece] for piece in pieces])

    def _request_after(self, tags: list[str], sentences: list[str]) -> _Request:
        encoded = list(map(self._vocabulary.as_pieces, self._vocabulary.encode(sentences)))
        return _Request([tags + pieces for pieces in encoded], list(map(len, encoded)))


class _Model(_SubwordTranslator[ModelManifest]):
    _tags: Sequence[str] = ()

    def __init__(
        self, folder: Path, manifest: ModelManifest, decoding: Decoding, runtime: Runtime
    ) -> None:
        super().__init__(folder, manifest, manifest.own_decoding(decoding), runtime)
        self.takes_terms = manifest.takes_terms and not self._vocabulary.cannot_spell("{|}")

    def _request(self, sentences: list[str], direction: Direction) -> _Request:
        prompt = self._manifest.prompt(direction)
        request = self._request_after([*self._tags, *prompt.source], sentences)
        return request._replace(start=prompt.target)

    def score(
        self, sources: list[str], targets: list[str], direction: Direction, tags: Sequence[str] = ()
    ) -> list[float]:
        """The mean log-probability of a piece of each target."""
        request = self._request(sources, direction)
        tagged = [[*tags, *each] for each in request.sources]
        return self._search.score(tagged, self._request_after([], targets).sources, request.start)


class LoneStudent(_Model):
    """A rescoring's, alone, with the search that finds its candidates."""

    def __init__(
        self, folder: Path, manifest: RescoringManifest, decoding: Decoding, runtime: Runtime
    ) -> None:
        own = manifest.search.applied_to(decoding).with_beam(manifest.candidates)
        super().__init__(*_member(folder / MEMBERS[1]), own, runtime)
        self._tags = [BT_PIECE] if manifest.search.bt_tag else []


class Rescorer(LoneStudent):
    """A student whose teacher reorders its best few translations.

    Translating them back shows what they leave out (Yee et al. 2019).
    """

    def __init__(
        self, folder: Path, manifest: RescoringManifest, decoding: Decoding, runtime: Runtime
    ) -> None:
        super().__init__(folder, manifest, decoding, runtime)
        self._teacher = _Model(*_member(folder / MEMBERS[0]), decoding, runtime)
        self._rescoring = manifest

    def translate(self, lines: Sequence[str], direction: Direction) -> list[str]:
        return [best.text for (best,) in self.n_best(lines, direction, 1)]

    def n_best(
        self, lines: Sequence[str], direction: Direction, count: int
    ) -> list[list[Hypothesis]]:
        weights = self._rescoring.weights
        return [ranked(line, weights)[:count] for line in self.judged(lines, direction)]

    def judged(self, lines: Sequence[str], direction: Direction) -> list[Judged]:
        """Each line's candidates, in the student's order. A score with no weight is left at 0."""
        found = super().n_best(lines, direction, self._rescoring.candidates)
        sources = [line for line, own in zip(lines, found, strict=True) for _ in own]
        texts = [each.text for own in found for each in own]
        weights, score, zeros = self._rescoring.weights, self._teacher.score, repeat(0.0)
        forward = iter(score(sources, texts, direction, self._tags)) if weights.teacher else zeros
        reverse = iter(score(texts, sources, direction.reverse)) if weights.reverse else zeros

        def features(each: Hypothesis) -> Features:
            length = math.log(len(each.text) + 1)
            return Features(each.log_probability, next(forward), next(reverse), length)

        return [[(each, features(each)) for each in own] for own in found]


def ranked(candidates: Judged, weights: Features) -> list[Hypothesis]:
    def cost(candidate: tuple[Hypothesis, Features]) -> float:
        return -sum(x * y for x, y in zip(candidate[1], weights, strict=True))

    return [hypothesis for hypothesis, _ in sorted(candidates, key=cost)]


# The combiner's input, built the same way in training and in use.
def combiner_input(hypotheses: Sequence[Tokens], source: Tokens | None) -> Tokens:
    """`<HYP> y1 <HYP> y2`, after `<SRC> x` where a source is given."""
    tokens = [] if source is None else [SRC, *source]
    for hypothesis in hypotheses:
        tokens += [HYP, *hypothesis]
    return tokens


def _member(folder: Path) -> tuple[Path, ModelManifest]:
    if not isinstance(manifest := read_manifest(folder), ModelManifest):
        raise UserError(f"{folder} cannot rescore or be rescored; export its system again")
    return folder, manifest


class _Imported(_SubwordTranslator[ImportedManifest]):
    def _request(self, sentences: list[str], direction: Direction) -> _Request:
        return self._request_after(self._manifest.source_tags, sentences)


class _Combination(_SubwordTranslator[CombinationManifest]):
    """Two systems translate, and the combiner writes one translation from theirs."""

    def __init__(
        self,
        folder: Path,
        manifest: CombinationManifest,
        decoding: Decoding,
        runtime: Runtime,
        first: Member | None,
    ) -> None:
        super().__init__(folder, manifest, decoding, runtime)
        self._given = [first] if first else []
        self._members = [load_system(folder / x, decoding, runtime) for x in MEMBERS[bool(first) :]]

    def _request(self, sentences: list[str], direction: Direction) -> _Request:
        encode = self._vocabulary.encode
        members = self._given + [partial(x.translate, direction=direction) for x in self._members]
        by_member = [encode(translate(sentences)) for translate in members]
        inputs, lengths = [], []
        # Each of the two may fill a third of the positions. Only one that loops is longer.
        room = self._manifest.positions // 3
        for source, *hypotheses in zip(encode(sentences), *by_member, strict=True):
            hypotheses = [hypothesis[:room] for hypothesis in hypotheses]
            inputs.append(
                combiner_input(hypotheses, source if self._manifest.with_source else None)
            )
            lengths.append(max(map(len, hypotheses)))
        return _Request(list(map(self._vocabulary.as_pieces, inputs)), lengths)


class _Pretrained(SentenceTranslator):
    def __init__(
        self, folder: Path, manifest: PretrainedManifest, decoding: Decoding, runtime: Runtime
    ) -> None:
        self._pieces = load_tokeniser(folder)
        super().__init__(manifest.directions, self._pieces, manifest.max_sentence_tokens)
        self._prompts, self._special = manifest.prompts, set(manifest.special_pieces)
        precision = manifest.precision or decoding.precision
        if manifest.family in ("t5", "madlad"):
            precision = without_float16(precision, runtime)
        own = at_nearest_precision(decoding, precision, runtime)
        self._search = BeamSearch(folder / CTRANSLATE2, ["<unk>"], manifest.positions, own, runtime)
        self._ranks = read_ranks(folder)

    def _request(self, sentences: list[str], direction: Direction) -> _Request:
        prompt = self._prompts[direction]
        before = [*prompt.source, *self._pieces.encode([prompt.text])[0]]
        encoded = [  # text that reads like a special piece is spelt out
            [part for piece in pieces for part in (piece if piece in self._special else [piece])]
            for pieces in self._pieces.encode(sentences)
        ]
        sources = [[*before, *pieces, "</s>"] for pieces in encoded]
        return _Request(sources, list(map(len, encoded)), prompt.target)

    def ranks(self, text: str) -> list[int | None]:
        (pieces,) = self._pieces.encode([text])
        if not "".join(pieces).strip(WORD_START):  # the tokeniser has dropped it
            return []
        return [self._ranks.get(piece) for piece in pieces]

    def _text(self, pieces: Sentence) -> str:
        return self._pieces.decode([piece for piece in pieces if piece not in self._special])
