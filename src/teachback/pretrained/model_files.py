"""Reads a model's files. Nothing in them can make it load code, or a pickle unasked."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import shorten
from typing import Any

import transformers
from safetensors import SafetensorError

from teachback.errors import UserError, exhaustion
from teachback.pretrained.hub import PICKLED_WEIGHTS, SAFE_WEIGHTS, Snapshot
from teachback.pretrained.prompts import MODEL_TYPES


@contextmanager
def faults_explained() -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        reason = shorten(str(error), 300)
        raise exhaustion(reason) or UserError(f"its files cannot be converted: {reason}") from None


def load_weights(model_class: Any, folder: str | Path, is_pickled: bool, **options: Any) -> Any:
    model, report = model_class.from_pretrained(
        folder,
        **options,
        use_safetensors=not is_pickled,
        attn_implementation="eager",  # any other may name a kernel on the hub
        trust_remote_code=False,
        output_loading_info=True,
    )
    if missing := sorted(report["missing_keys"]):  # they would be random
        raise UserError(f"its weights lack {missing[0]}; give a whole translation model")
    return model


def read_settings(folder: Path) -> dict[str, Any]:
    files = (folder / name for name in ("tokenizer_config.json", "config.json"))
    settings = {k: v for x in files if x.exists() for k, v in json.loads(x.read_bytes()).items()}
    if (kind := settings.get("model_type")) not in MODEL_TYPES:
        raise UserError(f"its model_type is {kind}; give NLLB, M2M-100, OPUS-MT, T5 or MADLAD")
    if "quantization_config" in settings:
        raise UserError("it is quantised; give the original, and set `precision`")
    return settings


def is_pickled(snapshot: Snapshot, unpickle: bool) -> bool:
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
