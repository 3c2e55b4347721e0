"""NLLB and M2M-100 are our Transformer under other names."""

from collections.abc import Mapping
from typing import Any

from teachback.config.models import Architecture
from teachback.errors import UserError

MODEL_TYPE = "m2m_100"

# Our names for a shape, and transformers'.
_KEYS = {
    "encoder_layers": ["encoder_layers"],
    "decoder_layers": ["decoder_layers"],
    "width": ["d_model"],
    "feed_forward": ["encoder_ffn_dim", "decoder_ffn_dim"],
    "heads": ["encoder_attention_heads", "decoder_attention_heads"],
}
_FIXED = {"activation_function": "relu", "scale_embedding": True, "tie_word_embeddings": True}


def architecture_of(settings: Mapping[str, Any]) -> Architecture:
    """From a model's config.json."""
    if (kind := settings.get("model_type")) != MODEL_TYPE:
        raise UserError(
            f"only NLLB and M2M-100 can be fine-tuned, and its model_type is {kind}; "
            "it can still be a step's `teacher`"
        )
    shape = Architecture(**{ours: settings[theirs[0]] for ours, theirs in _KEYS.items()})
    for key, value in settings_for(shape).items():
        if settings.get(key, value) != value:
            raise UserError(f"it cannot be fine-tuned: its {key} is {settings[key]}, not {value}")
    return shape


def settings_for(shape: Architecture) -> dict[str, Any]:
    return _FIXED | {key: getattr(shape, ours) for ours, keys in _KEYS.items() for key in keys}
