"""The inside of a SentencePiece model's file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor

# SentencePiece's own copy of this module needs a later protobuf than MLflow allows.
from transformers.utils import sentencepiece_model_pb2_new

ModelProto: Any = vars(sentencepiece_model_pb2_new)["ModelProto"]
Piece = ModelProto.SentencePiece


def read_model(file: Path) -> Any:
    return ModelProto.FromString(file.read_bytes())


def processor_of(model: Any) -> SentencePieceProcessor:
    return SentencePieceProcessor(model_proto=model.SerializeToString())


def normaliser_of(file: Path) -> Callable[[str], str]:
    """For a part of a line: how that model's pieces would write it."""
    model = read_model(file)
    model.normalizer_spec.add_dummy_prefix = model.normalizer_spec.remove_extra_whitespaces = False
    normaliser: Callable[[str], str] = processor_of(model).normalize
    return normaliser


def text_pieces(model: Any) -> list[Any]:
    return [each for each in model.pieces if each.type in (Piece.NORMAL, Piece.USER_DEFINED)]
