"""A pretrained model's own SentencePiece model, cut down to some text and given our tags."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from teachback.corpus.sampling import batched
from teachback.corpus.vocabulary import (
    BOS,
    EOS,
    PAD,
    SPECIAL_PIECES,
    UNK,
    Vocabulary,
    load_sentencepiece,
)
from teachback.pretrained.sentencepiece_model import ModelProto, Piece, read_model, text_pieces

_LINES_AT_ONCE = 10_000


def trim_vocabulary(
    original: Path, lines: Iterable[str], size: int, tags: Sequence[str], out: Path
) -> Vocabulary:
    """It splits `lines` as the original does, but knows all their characters.

    While there are fewer than `size` pieces, it also keeps the commonest others that are written
    in those characters, since the model knows more words than the text has.
    """
    text = text_pieces(model := read_model(original))
    # BPE reaches a piece by way of its parts.
    needed = {part for piece in _pieces_in(lines, original) for part in _substrings(piece)}
    characters = {piece for piece in needed if len(piece) == 1}
    new = sorted(characters - {each.piece for each in text})
    kept = {each.piece for each in text if each.piece in needed or len(each.piece) == 1}
    room = size - len(SPECIAL_PIECES) - len(tags) - len(new) - len(kept)
    others = [x.piece for x in text if x.piece not in kept and characters.issuperset(x.piece)]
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


def _pieces_in(lines: Iterable[str], model: Path) -> set[str]:
    """Characters that it does not know come back as they are."""
    processor = load_sentencepiece(model)
    batches = (processor.encode(batch, out_type=str) for batch in batched(lines, _LINES_AT_ONCE))
    return {piece for batch in batches for line in batch for piece in line}


def _substrings(piece: str) -> Iterator[str]:
    return (piece[start:end] for end in range(len(piece) + 1) for start in range(end))
