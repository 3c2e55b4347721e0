"""Turns fairseq-train's JSON log into our events and training curve."""

import json
import math
import re
import time
from pathlib import Path
from typing import Any

from teachback.errors import UserError
from teachback.events import Events
from teachback.files import write_if_changed
from teachback.training.loop import DIVERGED
from teachback.training.spec import Progress

_ENTRY = re.compile(r" \| (train_inner|valid) \| (\{.*\})$")
_NATS_PER_BIT = math.log(2)


class TrainingLog:
    """Keeps the progress at each validation, because fairseq may resume from any of them."""

    def __init__(self, folder: Path, resumed_after: int, events: Events) -> None:
        self._folder, self._events = folder, events
        self.progress = Progress()
        if resumed_after:
            self.progress = Progress.model_validate_json(_file(folder, resumed_after).read_bytes())
        self._started = time.monotonic() - self.progress.seconds
        self._nats, self._tokens, self._learning_rate = 0.0, 0, 0.0

    def read(self, line: str) -> int:
        """Returns the number of updates that the line reports."""
        if not (match := _ENTRY.search(line)):
            return 0
        entry = json.loads(match[2])
        if match[1] == "valid":
            self._validated(float(entry["valid_nll_loss"]) * _NATS_PER_BIT)
            return 0
        return self._trained(entry)

    def _trained(self, entry: dict[str, Any]) -> int:
        updates = int(entry["num_updates"]) - self.progress.update
        tokens = round(float(entry["wpb"]) * updates)
        self.progress.update += updates
        self.progress.target_tokens += tokens
        self._nats += float(entry["nll_loss"]) * _NATS_PER_BIT * tokens
        self._tokens += tokens
        self._learning_rate = float(entry["lr"])
        return updates

    def _validated(self, dev_loss: float) -> None:
        progress = self.progress
        if not self._tokens:  # an epoch ended on the same update
            return
        if not math.isfinite(dev_loss):
            raise UserError(f"training diverged by update {progress.update:,}; {DIVERGED}")
        progress.seconds = time.monotonic() - self._started
        point = {
            "learning_rate": self._learning_rate,
            "train_loss": self._nats / self._tokens,
            "dev_loss": dev_loss,
            **progress.throughput(self._tokens, progress.seconds),
        }
        self._nats, self._tokens = 0.0, 0
        progress.curve.append({"update": progress.update, **point})
        write_if_changed(_file(self._folder, progress.update), progress.model_dump_json())
        self._events.measure(progress.update, point)


def has_progress(folder: Path, update: int) -> bool:
    return _file(folder, update).exists()


def _file(folder: Path, update: int) -> Path:
    return folder / f"progress-{update}.json"
