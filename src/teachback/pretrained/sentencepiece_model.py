"""The inside of a SentencePiece model's file."""

from pathlib import Path
from typing import Any

# SentencePiece's own copy of this module needs a later protobuf than MLflow allows.
from transformers.utils import sentencepiece_model_pb2_new

ModelProto: Any = vars(sentencepiece_model_pb2_new)["ModelProto"]
Piece = ModelProto.SentencePiece


def read_model(file: Path) -> Any:
    return ModelProto.FromString(file.read_bytes())


def text_pieces(model: Any) -> list[Any]:
    return [each for each in model.pieces if each.type in (Piece.NORMAL, Piece.USER_DEFINED)]
