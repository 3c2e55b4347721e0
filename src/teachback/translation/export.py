"""Converts weights in fairseq's layout to a CTranslate2 model."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from numpy.typing import NDArray

from teachback.config.models import Architecture
from teachback.corpus.vocabulary import EOS
from teachback.translation.manifest import Pieces

Array = NDArray[np.float32]

EMBEDDING = "encoder.embed_tokens.weight"
# Only an imported model has tables of its own for the decoder.
DECODER_EMBEDDING, PROJECTION = "decoder.embed_tokens.weight", "decoder.output_projection.weight"


def export_ctranslate2(
    weights: Mapping[str, Array],
    positions: Array,  # unless they are rotary, which CTranslate2 works out itself
    shape: Architecture,
    pieces: Pieces,
    out: Path,
) -> None:
    def fill_linear(spec: Any, *names: str) -> None:
        spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        spec.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def fill_norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def fill_attention(spec: Any, name: str, *fused: str) -> None:
        for linear, group in zip(spec.linear, [*fused, "out"], strict=True):
            fill_linear(linear, *(f"{name}.{part}_proj" for part in group.split()))
        fill_norm(spec.layer_norm, f"{name}_layer_norm")

    is_rotary, is_gated = shape.positions == "rotary", shape.activation == "swiglu"
    layout = {
        "num_heads": shape.heads,
        "pre_norm": shape.norm == "pre",
        "activation": specs.Activation.SWISH if is_gated else specs.Activation.RELU,
        "ffn_glu": is_gated,
        "rotary_dim": 0 if is_rotary else None,  # 0 is a whole head
    }
    model = specs.TransformerSpec(
        specs.TransformerEncoderSpec(shape.encoder_layers, **layout),
        specs.TransformerDecoderSpec(shape.decoder_layers, **layout),
    )
    for stack_name, stack in (("encoder", model.encoder), ("decoder", model.decoder)):
        stack.scale_embeddings = np.float32(math.sqrt(shape.width))
        if not is_rotary:
            stack.position_encodings.encodings = positions
        if shape.norm == "pre":
            fill_norm(stack.layer_norm, f"{stack_name}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{stack_name}.layers.{number}"
            fill_attention(layer.self_attention, f"{name}.self_attn", "q k v")
            if stack is model.decoder:
                fill_attention(layer.attention, f"{name}.encoder_attn", "q", "k v")
            fill_linear(layer.ffn.linear_0, f"{name}.gate" if is_gated else f"{name}.fc1")
            if is_gated:
                fill_linear(layer.ffn.linear_0_noact, f"{name}.fc1")
            fill_linear(layer.ffn.linear_1, f"{name}.fc2")
            fill_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    table = model.encoder.embeddings[0].weight = weights[EMBEDDING]
    table = model.decoder.embeddings.weight = weights.get(DECODER_EMBEDDING, table)
    model.decoder.projection.weight = weights.get(PROJECTION, table)

    source_pieces, target_pieces = pieces
    model.config.decoder_start_token = target_pieces[EOS]
    model.config.add_source_eos = True
    model.register_source_vocabulary(source_pieces)
    model.register_target_vocabulary(target_pieces)
    model.validate()
    model.optimize()
    out.mkdir()
    model.save(str(out))
