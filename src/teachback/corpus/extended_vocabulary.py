"""Adds tags and characters to a SentencePiece model, which goes on splitting text as it did."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from teachback.corpus.vocabulary import SPECIAL_PIECES, UNK, Vocabulary, tag_pieces

_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3
# SentencePiece's own schema needs a later protobuf than MLflow allows. The fields that this part
# of it leaves out are written back as they were read.
_SCHEMA = """
name: "pieces.proto"
message_type {
  name: "Piece"
  field { name: "piece" number: 1 type: TYPE_STRING }
  field { name: "score" number: 2 type: TYPE_FLOAT }
  field { name: "type" number: 3 type: TYPE_INT32 }
}
message_type {
  name: "Model"
  field { name: "pieces" number: 1 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: "Piece" }
}
"""


def extended(
    original: Vocabulary, tags: Iterable[str], characters: Iterable[str], out: Path
) -> Vocabulary:
    """The original itself, if it lacks none of them and has our special ids."""
    first = [*SPECIAL_PIECES, *tag_pieces([], [])]
    new = dict.fromkeys(filter(original.cannot_spell, characters), _NORMAL)
    new |= dict.fromkeys(tags, _CONTROL)
    new = {piece: new[piece] for piece in new if piece not in original.ids and piece not in first}
    if not new and original.pieces[: len(first)] == first:
        return original
    model = _model_type().FromString(original.path.read_bytes())
    kept = [each for each in model.pieces if each.piece not in first and each.type != _UNKNOWN]
    rarest = min(each.score for each in kept)
    del model.pieces[:]
    for token, piece in enumerate(first):
        model.pieces.add(piece=piece, type=_UNKNOWN if token == UNK else _CONTROL)
    model.pieces.extend(kept)
    for piece, kind in new.items():
        model.pieces.add(piece=piece, score=rarest, type=kind)
    out.write_bytes(model.SerializeToString())
    return Vocabulary(out)


@cache
def _model_type() -> Any:
    from google.protobuf import descriptor_pb2, message_factory, text_format  # type: ignore[import-untyped]

    schema = text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto())
    return message_factory.GetMessages([schema])["Model"]
