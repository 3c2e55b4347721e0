"""A pretrained model's own SentencePiece model, cut down to some text and given our tags."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from pathlib import Path
from typing import Any

from teachback.corpus.samples import batched
from teachback.corpus.vocabulary import BOS, EOS, PAD, SPECIAL_PIECES, UNK, WORD_START, Vocabulary
from teachback.pretrained.sentencepiece_model import (
    ModelProto,
    Piece,
    normaliser_of,
    processor_of,
    read_model,
    text_pieces,
)

_LINES_AT_ONCE = 10_000


def trim_vocabulary(
    original: Path,
    lines: Iterable[str],
    characters: Set[str],
    size: int,
    tags: Sequence[str],
    out: Path,
) -> Vocabulary:
    """It splits `lines` as the original does, but any text in `characters` comes back unchanged.

    While there are fewer than `size` pieces, it also keeps the commonest others that are written
    in those characters, since the model knows more words than the text has.
    """
    theirs = text_pieces(model := read_model(original))
    characters = {*characters, WORD_START} - {" "}
    # Their rules lose spelling: ZWNJ becomes a space, and Thai's sara am two other characters.
    model.pieces.extend(_respelt(theirs, characters, normaliser_of(original)))
    model.normalizer_spec.name, model.normalizer_spec.precompiled_charsmap = "identity", b""
    text = text_pieces(model)
    # BPE reaches a piece by way of its parts.
    needed = {part for piece in _pieces_in(lines, model) for part in _substrings(piece)}
    new = sorted(characters - {each.piece for each in text})
    kept = {each.piece for each in text if each.piece in needed or len(each.piece) == 1}
    room = size - len(SPECIAL_PIECES) - len(tags) - len(new) - len(kept)
    others = [x.piece for x in theirs if x.piece not in kept and characters.issuperset(x.piece)]
    kept = {*kept, *others[: max(0, room)]}.difference(tags)

    trimmed = ModelProto(trainer_spec=model.trainer_spec, normalizer_spec=model.normalizer_spec)
    for token, piece in enumerate([*SPECIAL_PIECES, *tags]):
        trimmed.pieces.add(piece=piece, type=Piece.UNKNOWN if token == UNK else Piece.CONTROL)
    trimmed.pieces.extend(each for each in text if each.piece in kept)
    rarest = min(each.score for each in text)
    trimmed.pieces.extend(Piece(piece=character, score=rarest) for character in new)
    spec = trimmed.trainer_spec
    spec.bos_id, spec.pad_id, spec.eos_id, spec.unk_id = BOS, PAD, EOS, UNK
    spec.vocab_size, spec.byte_fallback = len(trimmed.pieces), False
    out.write_bytes(trimmed.SerializeToString())
    return Vocabulary(out)


def _respelt(pieces: list[Any], characters: Set[str], normalise: Callable[[str], str]) -> list[Any]:
    """Copies of the pieces in which the original knew a character by another spelling."""
    scores = {each.piece: each.score for each in pieces}
    spellings = {x: theirs for x in sorted(characters) if (theirs := normalise(x)) not in (x, "")}
    copies = {
        piece.replace(theirs, character): score
        for character, theirs in spellings.items()
        for piece, score in scores.items()
        if theirs in piece
    }
    return [Piece(piece=piece, score=copies[piece]) for piece in copies if piece not in scores]


def _pieces_in(lines: Iterable[str], model: Any) -> set[str]:
    processor = processor_of(model)
    batches = (processor.encode(batch, out_type=str) for batch in batched(lines, _LINES_AT_ONCE))
    return {piece for batch in batches for line in batch for piece in line}


def _substrings(piece: str) -> Iterator[str]:
    return (piece[start:end] for end in range(len(piece) + 1) for start in range(end))
