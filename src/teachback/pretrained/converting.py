"""Turns a model's files into a system folder, through CTranslate2's own converter."""

import json
import re
import shutil
import warnings
from collections.abc import Mapping
from pathlib import Path
from textwrap import shorten
from typing import Any

import transformers
from ctranslate2.converters import TransformersConverter
from safetensors import SafetensorError

from teachback.config.languages import Direction
from teachback.config.models import Precision
from teachback.errors import UserError, exhaustion
from teachback.pretrained.hub import PICKLED_WEIGHTS, SAFE_WEIGHTS, Snapshot
from teachback.pretrained.prompts import MODEL_TYPES, Model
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
    """Nothing that a model's files say can make it load code, or a pickle unasked."""

    def __init__(self, folder: Path, is_pickled: bool) -> None:
        super().__init__(str(folder), trust_remote_code=False)
        self._is_pickled = is_pickled
        self.special_pieces: list[str] = []

    def load_model(self, model_class: Any, folder: str, **options: Any) -> Any:
        model, report = model_class.from_pretrained(
            folder,
            **options,
            use_safetensors=not self._is_pickled,
            attn_implementation="eager",  # any other may name a kernel on the hub
            trust_remote_code=False,
            output_loading_info=True,
        )
        if missing := sorted(report["missing_keys"]):  # they would be random
            raise UserError(f"its weights lack {missing[0]}; give a whole translation model")
        return model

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
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        settings = _settings(snapshot.folder)
        converter = _Converter(snapshot.folder, _is_pickled(snapshot, unpickle))
        converter.convert(str(out / CTRANSLATE2), quantization=precision or "float32")
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        reason = shorten(str(error), 300)
        raise exhaustion(reason) or UserError(f"its files cannot be converted: {reason}") from None
    _copy_tokeniser(snapshot.folder, out)

    pieces = json.loads(max((out / CTRANSLATE2).glob("*_vocabulary.json")).read_bytes())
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


def _load_tokenizer(tokenizer_class: Any, folder: Path, options: dict[str, Any]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # of packages that only encoding needs
            return tokenizer_class.from_pretrained(folder, **options, trust_remote_code=False)
    except ValueError as error:
        # transformers could not read the SentencePiece file, as under a protobuf that is too old.
        if "tiktoken" in str(error) and not (folder / TOKENIZER).exists():
            raise UserError(f"it has no {TOKENIZER}; add the one from its publisher") from None
        raise


def _settings(folder: Path) -> dict[str, Any]:
    files = (folder / name for name in ("tokenizer_config.json", "config.json"))
    settings = {k: v for x in files if x.exists() for k, v in json.loads(x.read_bytes()).items()}
    if (kind := settings.get("model_type")) not in MODEL_TYPES:
        raise UserError(f"its model_type is {kind}; give NLLB, M2M-100, OPUS-MT, T5 or MADLAD")
    if "quantization_config" in settings:
        raise UserError("it is quantised; give the original, and set `precision`")
    return settings


def _is_pickled(snapshot: Snapshot, unpickle: bool) -> bool:
    if snapshot.has(SAFE_WEIGHTS):
        return False
    if not unpickle:
        raise UserError(
            "it has no safetensors weights. If it has pytorch_model.bin and you trust it, "
            "set `unpickle: true`"
        )
    if not snapshot.has(PICKLED_WEIGHTS):
        raise UserError("it has no PyTorch weights")
    return True


def _copy_tokeniser(folder: Path, out: Path) -> None:
    """SentencePiece's files if it has them, because translating then needs no extra."""
    names = {name: ours for name, ours in _SENTENCEPIECE_FILES.items() if (folder / name).exists()}
    if not names and not (folder / TOKENIZER).exists():
        raise UserError(f"it has neither a SentencePiece model nor {TOKENIZER}")
    for name, ours in (names or {TOKENIZER: TOKENIZER}).items():
        shutil.copyfile(folder / name, out / ours)
