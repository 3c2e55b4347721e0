"""Weights on disk: the best few of a run, their average, and starting from another model's."""

import re
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from teachback.training.model import Transformer

Weights = dict[str, Tensor]

_LAYER = re.compile(r"(encoder|decoder)\.layers\.(\d+)\.(.+)")


def save_weights(model: Transformer, path: Path) -> None:
    save_file({name: tensor.cpu() for name, tensor in model.state_dict().items()}, path)


def start_from(model: Transformer, path: Path) -> None:
    """Copies a model of the same width. A shallower model takes evenly spaced layers."""
    theirs = load_file(path)

    def their_name(name: str) -> str:
        if not (match := _LAYER.fullmatch(name)):
            return name
        stack, layer, rest = match.groups()
        ours = getattr(model.shape, f"{stack}_layers")
        depth = sum(1 for key in theirs if re.fullmatch(rf"{stack}\.layers\.\d+\.fc1\.bias", key))
        return f"{stack}.layers.{evenly_spaced(ours, depth)[int(layer)]}.{rest}"

    model.load_state_dict({name: theirs[their_name(name)] for name in model.state_dict()})


def evenly_spaced(wanted: int, available: int) -> list[int]:
    """From the first layer to the last."""
    return [round(layer * (available - 1) / max(1, wanted - 1)) for layer in range(wanted)]


@dataclass(frozen=True)
class Checkpoint:
    update: int
    dev_loss: float
    path: Path


class BestCheckpoints:
    def __init__(self, folder: Path, how_many: int) -> None:
        self._folder = folder
        self._how_many = how_many
        self.kept: list[Checkpoint] = []  # best first

    def offer(self, model: Transformer, update: int, dev_loss: float) -> None:
        checkpoint = Checkpoint(update, dev_loss, self._folder / f"update-{update}.safetensors")
        ranked = sorted([*self.kept, checkpoint], key=lambda each: each.dev_loss)
        self.kept = ranked[: self._how_many]
        if checkpoint in self.kept:
            save_weights(model, checkpoint.path)
        for beaten in ranked[self._how_many :]:
            beaten.path.unlink(missing_ok=True)


def average(checkpoints: list[Checkpoint]) -> Weights:
    total: Weights = {}
    for checkpoint in checkpoints:
        for name, tensor in load_file(checkpoint.path).items():
            total[name] = total.get(name, torch.zeros(())) + tensor
    return {name: tensor / len(checkpoints) for name, tensor in total.items()}
