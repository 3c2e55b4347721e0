"""A training stage's corpora, as streams of examples."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from teachback.config.languages import Direction
from teachback.corpus.filters.funnel import Counts, Funnel
from teachback.corpus.folder import Row, read_rows
from teachback.corpus.portions import Portion
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import BT_PIECE, source_piece
from teachback.errors import UserError
from teachback.events import Events
from teachback.training.data.examples import Translation
from teachback.training.data.mixture import Part
from teachback.training.data.tokenising import Corpus, Tokeniser, is_tokenised
from teachback.translation.manifest import Prompt

_WARN_FROM = 0.1
_NO_TAGS = Prompt()


class TrainingData:
    """Where it takes folders of text, it also takes what a `tokenise` stage has made of them."""

    def __init__(self, tokeniser: Tokeniser, events: Events, scratch: Path) -> None:
        self.vocabulary, self.events = tokeniser.vocabulary, events
        self.funnels: dict[str, Funnel] = {}
        self._tokeniser, self._scratch = tokeniser, scratch
        self._bitexts: dict[Path, list[tuple[Portion, list[TokenFile]]]] = {}

    def genuine(
        self, name: str, folder: Path, direction: Direction, prompt: Prompt = _NO_TAGS
    ) -> list[Part]:
        """A part for each run of sources that have the same weight and tag."""
        corpus = Corpus.bitext(folder, direction)
        if folder not in self._bitexts:  # the other direction has the same text
            self._bitexts[folder] = list(self._portions(name, corpus))
            for number in range(len(self._bitexts[folder])):
                self.require_some(_numbered(name, number))
        parts = []
        for number, (portion, files) in enumerate(self._bitexts[folder]):
            source, target = (files[corpus.languages.index(each)] for each in direction.languages)
            own = _after(source_piece(portion.tag), prompt) if portion.tag else prompt
            stream = self._stream(_numbered(name, number), source, target, own)
            parts.append(Part(stream, portion.weight))
        return parts

    def dev(
        self, name: str, folder: Path, direction: Direction, prompt: Prompt = _NO_TAGS
    ) -> Translation:
        source, target = self.encode(name, read_rows(folder, direction.languages), columns=2)
        self.require_some(name)
        return self._stream(name, source, target, prompt)

    def monolingual(self, name: str, folders: list[Path], language: str) -> TokenFile:
        (text,) = self._files(name, Corpus.monolingual(folders, language))
        return text

    def back_translated(
        self, name: str, parts: list[Path], is_tagged: bool, prompt: Prompt
    ) -> Translation:
        """The machine's output is the source. The genuine text is the target."""
        genuine, synthetic = self._files(name, Corpus(kind="back-translated", folders=parts))
        own = _after(BT_PIECE, prompt) if is_tagged else prompt
        return self._stream(name, synthetic, genuine, own)

    def distilled(self, name: str, parts: list[Path], prompt: Prompt = _NO_TAGS) -> Translation:
        genuine, synthetic = self._files(name, Corpus(kind="distilled", folders=parts))
        return self._stream(name, genuine, synthetic, prompt)

    def encode(self, name: str, rows: Iterable[Row], columns: int) -> list[TokenFile]:
        """One token file a column."""
        stems = [self._scratch / f"{len(self.funnels)}-{column}" for column in range(columns)]
        files, counts = self._tokeniser.encode(rows, stems)
        self._note(name, counts)
        return files

    def require_some(self, name: str) -> None:
        if not self.funnels[name].kept:
            raise UserError(f"{name}: {self.funnels[name]}; raise training.max_sentence_tokens")

    def _files(self, name: str, corpus: Corpus) -> list[TokenFile]:
        ((_, files),) = self._portions(name, corpus)
        return files

    def _portions(self, name: str, corpus: Corpus) -> Iterator[tuple[Portion, list[TokenFile]]]:
        if not is_tokenised(folder := corpus.folders[0]):
            self._tokeniser.write(corpus, folder := self._scratch / str(len(self.funnels)))
        for number, (each, files) in enumerate(self._tokeniser.read(corpus, folder)):
            self._note(_numbered(name, number), each.counts)
            yield each.portion, files

    def _note(self, name: str, counts: Counts) -> None:
        funnel = self.funnels[name] = Funnel(counts.kept, Counter(counts.dropped))
        if funnel.dropped.total() > _WARN_FROM * funnel.read:
            self.events.warn(f"{name}: {funnel}")

    def _stream(
        self, name: str, source: TokenFile, target: TokenFile, prompt: Prompt
    ) -> Translation:
        ids = self.vocabulary.ids
        if absent := [piece for piece in prompt.source + prompt.target if piece not in ids]:
            raise UserError(f"the vocabulary has no {absent[0]}; remove vocabulary.frozen_from")
        tags = ([ids[piece] for piece in side] for side in (prompt.source, prompt.target))
        return Translation(name, source, target, *tags)


def _after(tag: str, prompt: Prompt) -> Prompt:
    return Prompt(source=[tag, *prompt.source], target=prompt.target)


def _numbered(name: str, number: int) -> str:
    return f"{name}/{number + 1}" if number else name
