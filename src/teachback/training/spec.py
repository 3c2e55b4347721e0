"""What an engine is asked to train, where it works, and how far it has come."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from teachback.config.models import Runtime, Training
from teachback.corpus.vocabulary import Vocabulary
from teachback.events import Events
from teachback.training.data.examples import Stream
from teachback.training.data.mixture import Mixture
from teachback.translation.manifest import TrainedManifest

THROUGHPUT = "target_tokens_per_second"


@dataclass(frozen=True)
class TrainingSpec:
    manifest: TrainedManifest
    vocabulary: Vocabulary
    settings: Training
    mixture: Mixture
    dev: Sequence[Stream]
    start_from: Path | None = None  # a system folder


@dataclass(frozen=True)
class TrainingContext:
    runtime: Runtime
    scratch: Path
    resume: Path  # outlives the process, and belongs to this model alone
    events: Events


class Checkpoint(BaseModel, frozen=True):
    """The weights at one validation."""

    update: int
    dev_loss: float

    def file(self, folder: Path) -> Path:
        return folder / f"update-{self.update}.safetensors"


class Progress(BaseModel):
    """With the trainer's tensors, all that training needs in order to go on.

    The schedules and every random choice follow from the seed and `update`.
    """

    update: int = 0
    examples_drawn: dict[str, int] = {}  # from each stream: the position in the data
    target_tokens: int = 0
    seconds: float = 0
    curve: list[dict[str, int | float]] = []
    best: list[Checkpoint] = []  # best first
    last: Checkpoint | None = None  # once every update is made
    label_counts: dict[str, int] = {}  # for each task, since the last point of the curve
    seconds_at_last_point: float = 0
    loss_scale: float = 2**16  # for float16

    @property
    def checkpoints(self) -> list[Checkpoint]:
        """Those whose files are in the context's `resume`, oldest first."""
        return sorted(filter(None, {*self.best, self.last}), key=lambda each: each.update)

    def throughput(self, tokens: int, now: float) -> dict[str, float]:
        """For a new point of the curve. `now` is on the clock of `seconds`."""
        elapsed, self.seconds_at_last_point = now - self.seconds_at_last_point, now
        return {THROUGHPUT: round(tokens / elapsed, 1)}


class Outcome(BaseModel, frozen=True):
    parameters: int
    device: str
    processes: int
    seconds: float
    updates: int
    stopped_early: bool
    checkpoints: Sequence[Checkpoint]  # the best few, whose files are in the context's `resume`
    averaged_updates: list[int]
    dev_loss: float
    target_tokens: int
    examples_drawn: dict[str, int]
    curve: list[dict[str, int | float]]


Engine = Callable[[TrainingSpec, TrainingContext], Progress]
