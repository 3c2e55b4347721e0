"""A pretrained model's tokeniser, without transformers."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from teachback.corpus.normalisation import normalise
from teachback.corpus.vocabulary import load_sentencepiece
from teachback.errors import needing_extra
from teachback.translation.beam_search import Sentence
from teachback.translation.manifest import (
    CTRANSLATE2,
    SOURCE_VOCABULARY,
    TARGET_VOCABULARY,
    TOKENIZER,
    VOCABULARY,
)

_UNKNOWN = re.compile("<unk>|<0x..>")


class _SentencePiece:
    def __init__(self, source: Path, target: Path) -> None:
        self._source, self._target = load_sentencepiece(source), load_sentencepiece(target)

    def encode(self, lines: Iterable[str]) -> list[Sentence]:
        return list(self._source.encode(list(map(normalise, lines)), out_type=str))

    def decode(self, pieces: Sentence) -> str:
        # OPUS-MT may write a piece that only its source side has, which comes back as it is.
        return normalise(self._target.decode_pieces(pieces))


class _Tokenizers:
    def __init__(self, file: Path) -> None:
        with needing_extra("pretrained"):
            from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(file))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # as text, that is

    def encode(self, lines: Iterable[str]) -> list[Sentence]:
        encoded = self._tokenizer.encode_batch(
            list(map(normalise, lines)), add_special_tokens=False
        )
        return [each.tokens for each in encoded]

    def decode(self, pieces: Sentence) -> str:
        tokens = (self._tokenizer.token_to_id(piece) for piece in pieces)
        return normalise(self._tokenizer.decode([each for each in tokens if each is not None]))


def load_tokeniser(folder: Path) -> _SentencePiece | _Tokenizers:
    if (folder / TOKENIZER).exists():
        return _Tokenizers(folder / TOKENIZER)
    if (folder / VOCABULARY).exists():
        return _SentencePiece(folder / VOCABULARY, folder / VOCABULARY)
    return _SentencePiece(folder / SOURCE_VOCABULARY, folder / TARGET_VOCABULARY)


def read_ranks(folder: Path) -> dict[str, int]:
    """The pieces that the model itself has, which may be fewer than its tokeniser's."""
    file = min((folder / CTRANSLATE2).glob("*_vocabulary.json"))  # the shared, or the source's
    pieces = json.loads(file.read_bytes())
    return {piece: rank for rank, piece in enumerate(pieces) if not _UNKNOWN.fullmatch(piece)}
