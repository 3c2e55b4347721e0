"""Turns a model's files into a system folder, through CTranslate2's own converter."""

import json
import re
import shutil
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ctranslate2.converters import TransformersConverter

from teachback.config.languages import Direction
from teachback.config.models import Precision
from teachback.errors import UserError
from teachback.pretrained.hub import Snapshot
from teachback.pretrained.model_files import (
    faults_explained,
    is_pickled,
    load_weights,
    read_settings,
)
from teachback.pretrained.prompts import Model
from teachback.translation.manifest import (
    CTRANSLATE2,
    SOURCE_VOCABULARY,
    TARGET_VOCABULARY,
    TOKENIZER,
    VOCABULARY,
    PretrainedManifest,
)

_SENTENCEPIECE_FILES = {
    "source.spm": SOURCE_VOCABULARY,
    "target.spm": TARGET_VOCABULARY,
    "sentencepiece.bpe.model": VOCABULARY,
    "spiece.model": VOCABULARY,
}
_FILLER = re.compile(r"madeupword\d+")  # pads a vocabulary to a round size
_USUAL_POSITIONS = 512  # for T5, which names no limit but was trained with this one
_MOST_SENTENCE_TOKENS = 200  # they learnt from single sentences


class _Converter(TransformersConverter):  # type: ignore[misc]
    def __init__(self, folder: Path, is_pickled: bool) -> None:
        super().__init__(str(folder), trust_remote_code=False)
        self._is_pickled = is_pickled
        self.special_pieces: list[str] = []

    def load_model(self, model_class: Any, folder: str, **options: Any) -> Any:
        return load_weights(model_class, folder, self._is_pickled, **options)

    def load_tokenizer(self, tokenizer_class: Any, folder: str, **options: Any) -> Any:
        tokenizer = _load_tokenizer(tokenizer_class, Path(folder), options)
        self.special_pieces = sorted(map(str, tokenizer.all_special_tokens))
        if tags := getattr(tokenizer, "lang_token_to_id", None):
            # The converter looks for M2M-100's language tags where transformers 4 had them.
            ids = tokenizer.get_vocab() | tags
            tokenizer.get_vocab = lambda: ids
            self.special_pieces = sorted({*self.special_pieces, *tags})
        return tokenizer


def convert(
    snapshot: Snapshot,
    directions: list[Direction],
    codes: Mapping[str, str],
    precision: Precision | None,
    unpickle: bool,
    out: Path,
) -> PretrainedManifest:
    with faults_explained():
        settings = read_settings(snapshot.folder)
        if precision == "float16" and settings["model_type"] == "t5":
            raise UserError(
                "T5 and MADLAD overflow in float16, and write nothing; "
                "set `precision` to bfloat16, int8 or float32"
            )
        converter = _Converter(snapshot.folder, is_pickled(snapshot, unpickle))
        converter.convert(str(out / CTRANSLATE2), quantization=precision or "float32")
    _copy_tokeniser(snapshot.folder, out)

    pieces = converted_pieces(out)
    model = Model(settings, pieces, codes)
    positions = settings.get("max_position_embeddings") or _USUAL_POSITIONS
    manifest = PretrainedManifest(
        directions=directions,
        max_sentence_tokens=min(_MOST_SENTENCE_TOKENS, positions // 2),
        positions=positions,
        family=model.family,
        hub=snapshot.hub,
        revision=snapshot.commit,
        precision=precision,
        prompts={direction: model.prompt(direction) for direction in directions},
        special_pieces=converter.special_pieces + [x for x in pieces if _FILLER.fullmatch(x)],
    )
    manifest.write(out)
    return manifest


def converted_pieces(system: Path) -> list[str]:
    """By the model's own ids."""
    return list(json.loads(max((system / CTRANSLATE2).glob("*_vocabulary.json")).read_bytes()))


def _load_tokenizer(tokenizer_class: Any, folder: Path, options: dict[str, Any]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # of packages that only encoding needs
            return tokenizer_class.from_pretrained(folder, **options, trust_remote_code=False)
    except ValueError as error:
        # transformers could not read the SentencePiece file, as under a protobuf that is too old.
        if "tiktoken" in str(error) and not (folder / TOKENIZER).exists():
            raise UserError(f"it has no {TOKENIZER}; add the one from its publisher") from None
        raise


def _copy_tokeniser(folder: Path, out: Path) -> None:
    """SentencePiece's files if it has them, because translating then needs no extra."""
    names = {name: ours for name, ours in _SENTENCEPIECE_FILES.items() if (folder / name).exists()}
    if not names and not (folder / TOKENIZER).exists():
        raise UserError(f"it has neither a SentencePiece model nor {TOKENIZER}")
    for name, ours in (names or {TOKENIZER: TOKENIZER}).items():
        shutil.copyfile(folder / name, out / ours)
