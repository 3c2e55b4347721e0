"""Training on disk: the state to resume from, and the weights of the best validations."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from teachback.errors import UserError
from teachback.files import replacing
from teachback.training.spec import Checkpoint, Progress

Weights = dict[str, Tensor]

STATE = "state.safetensors"
_STATE_FORMAT = "1"


def save_tensors(
    tensors: Mapping[str, Tensor], path: Path, metadata: dict[str, str] | None = None
) -> None:
    # Copies, because safetensors refuses views of one tensor.
    own = {
        name: tensor.to("cpu", copy=tensor.nbytes != tensor.untyped_storage().nbytes())
        for name, tensor in tensors.items()
    }
    with replacing(path) as partial:
        save_file(own, partial, metadata)


def save_state(tensors: Mapping[str, Tensor], progress: Progress, folder: Path) -> None:
    """Beaten checkpoints go only now, because the state before this one still lists them."""
    metadata = {"format": _STATE_FORMAT, "progress": progress.model_dump_json()}
    save_tensors(tensors, folder / STATE, metadata)
    kept = {each.file(folder) for each in progress.checkpoints}
    for beaten in set(folder.glob("update-*")) - kept:
        beaten.unlink()


def load_state(tensors: Mapping[str, Tensor], folder: Path) -> Progress:
    """Fills `tensors` from the saved state, if there is one."""
    if not (folder / STATE).exists():
        return Progress()
    try:
        with safe_open(folder / STATE, "pt") as state:
            for name, tensor in tensors.items():
                tensor.copy_(state.get_tensor(name))
            return Progress.model_validate_json(state.metadata()["progress"])
    except SafetensorError:
        raise UserError(f"{folder / STATE} is damaged; delete it to start again") from None


def ranked(checkpoints: Sequence[Checkpoint], how_many: int) -> list[Checkpoint]:
    """Best first. The earlier wins a tie."""
    return sorted(checkpoints, key=lambda each: (each.dev_loss, each.update))[:how_many]


def average(checkpoints: Sequence[Checkpoint], folder: Path) -> Weights:
    total: Weights = {}
    for checkpoint in checkpoints:
        for name, tensor in load_file(checkpoint.file(folder)).items():
            total[name] = total.get(name, torch.zeros(())) + tensor
    return {name: tensor / len(checkpoints) for name, tensor in total.items()}
