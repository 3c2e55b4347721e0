"""Between our model settings and fairseq's, which can describe much that we cannot hold."""

from collections.abc import Iterator, Mapping
from typing import Any

from teachback.config.models import Architecture

Options = dict[str, Any]

_STACKS = ("encoder", "decoder")
# The values that give the model which we implement. Any other changes what it computes.
_REQUIRED: Options = {
    "task": "translation",
    "activation_fn": "relu",
    "adaptive_input": False,
    "adaptive_softmax_cutoff": None,
    "base_layers": 0,
    "cross_self_attention": False,
    "decoder_learned_pos": False,
    "encoder_learned_pos": False,
    "layernorm_embedding": False,
    "no_cross_attention": False,
    "no_scale_embedding": False,
    "no_token_positional_embeddings": False,
    "quant_noise_pq": 0,
}
_SIZES = {"width": "embed_dim", "feed_forward": "ffn_embed_dim", "heads": "attention_heads"}


def to_options(shape: Architecture, positions: int) -> Options:
    """Named as fairseq-train's flags are, and as its checkpoints store them."""
    options: Options = {"arch": "transformer", "share_all_embeddings": True}
    for stack in _STACKS:
        options[f"{stack}_layers"] = getattr(shape, f"{stack}_layers")
        options[f"{stack}_normalize_before"] = shape.norm == "pre"
        options |= {f"{stack}_{theirs}": getattr(shape, ours) for ours, theirs in _SIZES.items()}
    return options | {"max_source_positions": positions, "max_target_positions": positions}


def from_options(options: Mapping[str, Any]) -> Architecture:
    return Architecture(
        encoder_layers=options["encoder_layers"],
        decoder_layers=options["decoder_layers"],
        norm="pre" if options.get("encoder_normalize_before") else "post",
        **{ours: options[f"encoder_{theirs}"] for ours, theirs in _SIZES.items()},
    )


def obstacles(options: Mapping[str, Any]) -> Iterator[str]:
    """What we cannot represent, by the names that fairseq gives it."""
    if not str(arch := options.get("arch")).startswith("transformer") or "_lm" in str(arch):
        yield f"arch {arch}"
        return
    sizes = ["decoder_layers", "encoder_layers", *(f"encoder_{name}" for name in _SIZES.values())]
    yield from (f"no setting for {name}" for name in sizes if not options.get(name))
    for name, required in _REQUIRED.items():
        if (value := options.get(name)) and value != required:
            yield name if value is True else f"{name} {value}"
    for name in [*_SIZES.values(), "normalize_before"]:
        encoder, decoder = (options.get(f"{stack}_{name}") or False for stack in _STACKS)
        if encoder != decoder:
            yield f"encoder_{name} {encoder} with decoder_{name} {decoder}"
    for name in ("decoder_input_dim", "decoder_output_dim"):
        if options.get(name) not in (None, options.get("decoder_embed_dim")):
            yield f"{name} {options[name]}"
    if options.get("no_decoder_final_norm") and options.get("decoder_normalize_before"):
        yield "no_decoder_final_norm"
