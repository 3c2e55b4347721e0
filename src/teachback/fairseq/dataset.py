"""Writes what fairseq-preprocess would: dictionaries, and sentences in its memory-mapped format."""

import struct
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from teachback.corpus.samples import batched
from teachback.corpus.vocabulary import SPECIAL_PIECES, Vocabulary
from teachback.errors import UserError
from teachback.training.data.examples import Example

_INDEX_HEADER = b"MMIDIDX\x00\x00" + struct.pack("<QB", 1, 4)  # version 1, of int32
_EXAMPLES_AT_ONCE = 10_000


def dictionary_file(folder: Path, language: str) -> Path:
    return folder / f"dict.{language}.txt"


def write_dictionaries(vocabulary: Vocabulary, folder: Path, languages: Iterable[str]) -> None:
    """In our order, so that a piece has the same id on both sides."""
    text = "".join(f"{piece} 1\n" for piece in vocabulary.pieces[len(SPECIAL_PIECES) :])
    for language in languages:
        dictionary_file(folder, language).write_text(text, encoding="utf-8")


def read_dictionary(path: Path) -> list[str]:
    """The piece that each id stands for."""
    pieces = list(SPECIAL_PIECES)
    try:
        lines = path.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not a fairseq dictionary: it is not UTF-8 text") from None
    for number, line in enumerate(lines, 1):
        piece, _, count = line.rstrip().rpartition(" ")
        if not piece or not count.lstrip("-").isdigit():
            raise UserError(f"{path}, line {number}: expected a piece and its count, not {line!r}")
        pieces.append(piece)
    if len(set(pieces)) < len(pieces):
        raise UserError(f"{path} lists a piece twice, so its ids are ambiguous")
    return pieces


def write_split(
    examples: Iterable[Example], folder: Path, split: str, languages: Sequence[str]
) -> int:
    """Returns the size of the largest example."""
    stems = [f"{folder}/{split}.{'-'.join(languages)}.{language}" for language in languages]
    lengths: list[list[np.ndarray]] = [[], []]
    with (
        Path(f"{stems[0]}.bin").open("wb") as sources,
        Path(f"{stems[1]}.bin").open("wb") as targets,
    ):
        for batch in batched(examples, _EXAMPLES_AT_ONCE):
            sides = [each.source for each in batch], [each.target for each in batch]
            for file, sentences, counted in zip((sources, targets), sides, lengths, strict=True):
                file.write(np.fromiter(chain.from_iterable(sentences), np.int32).tobytes())
                counted.append(np.fromiter(map(len, sentences), np.int32))
    for stem, sizes in zip(stems, map(np.concatenate, lengths), strict=True):
        offsets = 4 * (np.cumsum(sizes, dtype=np.int64) - sizes)
        header = _INDEX_HEADER + struct.pack("<Q", len(sizes))
        Path(f"{stem}.idx").write_bytes(header + sizes.tobytes() + offsets.tobytes())
    return max(int(sizes.max()) for sizes in chain.from_iterable(lengths))
