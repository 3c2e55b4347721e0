"""fairseq's checkpoint files, read and written without fairseq."""

import pickle
import re
from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from teachback.config.languages import Direction
from teachback.errors import UserError
from teachback.fairseq.architecture import Options, to_options
from teachback.training.checkpoints import Weights
from teachback.translation.export import DECODER_EMBEDDING, EMBEDDING, PROJECTION
from teachback.translation.manifest import Manifest

# Markers, and the second copy of each encoder layer that fairseq makes for a faster kernel.
_REDUNDANT = re.compile(
    r".*\.(version|_float_tensor|embed_positions\.weights)"
    r"|encoder\.layers\.\d+\.(in_proj|out_proj|fc1|fc2)_(weight|bias)"
)
_FUSED = re.compile(r"(.*_attn)\.in_proj_(weight|bias)")

_BUILT = re.compile(
    r"argparse\.Namespace|collections\.OrderedDict"
    r"|torch\._utils\._rebuild_(tensor_v2|parameter)|torch\.\w+Storage"
)


@dataclass(frozen=True)
class FairseqCheckpoint:
    options: Options
    weights: Weights  # a table that repeats the one before it is left out
    update: int


def read_checkpoint(path: Path) -> FairseqCheckpoint:
    state = unpickle(path)
    if not isinstance(state, dict) or "model" not in state or not (options := _options(state)):
        raise UserError(f"{path} is not a fairseq checkpoint: it lacks a model or its settings")
    weights = {name: tensor.float() for name, tensor in _current_layout(state["model"])}
    for name, before in ((PROJECTION, DECODER_EMBEDDING), (DECODER_EMBEDDING, EMBEDDING)):
        if name in weights and before in weights and weights[name].equal(weights[before]):
            del weights[name]
    history = state.get("optimizer_history") or [{}]
    return FairseqCheckpoint(options, weights, history[-1].get("num_updates", 0))


def write_checkpoint(
    weights: Weights, manifest: Manifest, direction: Direction, path: Path
) -> None:
    model = {name: tensor for name, tensor in weights.items() if not name.startswith("mlm_head.")}
    model[DECODER_EMBEDDING] = model[PROJECTION] = model[EMBEDDING]
    # Without these, fairseq takes it for an old model, and drops the last layer norms.
    model |= {f"{stack}.version": torch.tensor([3.0]) for stack in ("encoder", "decoder")}
    options = to_options(manifest.architecture, manifest.positions) | {
        "share_decoder_input_output_embed": True,
        "task": "translation",
        "data": ".",
        "source_lang": direction.source,
        "target_lang": direction.target,
        "criterion": "label_smoothed_cross_entropy",
    }
    state = {
        "args": Namespace(**options),
        "model": model,
        "optimizer_history": [
            {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 0}
        ],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    with path.open("wb") as file:
        torch.save(state, file)


# Reads a PyTorch pickle without running what it asks for: only tensors and plain values are built.
# `weights_only` would refuse most fairseq checkpoints, which also hold its meters and settings.
class _Ignored(dict[Any, Any]):
    """Stands in for every other class or function."""

    def __init__(self, *_: object, **__: object) -> None: ...

    def __setstate__(self, _: object) -> None: ...

    def append(self, _: object) -> None: ...

    def extend(self, _: object) -> None: ...


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return (
            super().find_class(module, name) if _BUILT.fullmatch(f"{module}.{name}") else _Ignored
        )


def unpickle(path: Path) -> Any:
    careful = ModuleType("careful_pickle")
    vars(careful).update(
        Unpickler=_Unpickler, load=lambda file, **options: _Unpickler(file, **options).load()
    )
    with path.open("rb") as file:
        try:
            return torch.load(file, "cpu", careful, weights_only=False)
        except MemoryError:
            raise
        except Exception:  # a damaged pickle can raise anything
            raise UserError(f"{path} is not a PyTorch checkpoint, or is cut short") from None


def _options(state: Mapping[str, Any]) -> Options:
    """As fairseq-train's flags. It has stored them in three ways."""
    if isinstance(state.get("args"), Namespace):
        return dict(vars(state["args"]))
    config = state.get("cfg") or {}
    model, task = (_as_dict(config.get(part)) for part in ("model", "task"))
    options = {"arch": model.get("_name"), "task": task.get("_name")} if model else {}
    for key, value in model.items():
        nested = value.items() if isinstance(value, dict) else ()
        options |= {f"{key}_{inner}": each for inner, each in nested} or {key: value}
    return options


def _as_dict(section: object) -> Options:
    return vars(section) if isinstance(section, Namespace) else dict(section or {})  # type: ignore[call-overload]


def _current_layout(model: Weights) -> Iterator[tuple[str, torch.Tensor]]:
    for name, tensor in model.items():
        if fused := _FUSED.fullmatch(name):  # before version 0.9
            for letter, part in zip("qkv", tensor.chunk(3), strict=True):
                yield f"{fused[1]}.{letter}_proj.{fused[2]}", part
        elif name == "decoder.embed_out":  # before 0.10
            yield PROJECTION, tensor
        elif not _REDUNDANT.fullmatch(name):
            yield name, tensor
