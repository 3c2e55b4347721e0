"""How fast this machine trains and decodes. It is measured once for each model and setting."""

import json
import platform
from collections.abc import Callable

from teachback.config.models import Architecture, Decoding, Runtime, Training
from teachback.files import write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import short_hash


class Speeds:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime.for_each_stage()
        try:
            self._known: dict[str, float] = json.loads(layout.SPEEDS.read_bytes())
        except (OSError, ValueError):
            self._known = {}

    def seconds_an_update(self, shape: Architecture, pieces: int, training: Training) -> float:
        def measure() -> float:
            from teachback.training.timing import time_update

            return time_update(shape, pieces, training, self._runtime)

        return self._recall(measure, shape, pieces, training.batch_tokens, training.optimizer)

    def seconds_a_token(self, shape: Architecture, pieces: int, decoding: Decoding) -> float:
        def measure() -> float:
            from teachback.training.timing import time_decoding

            return time_decoding(shape, pieces, decoding, self._runtime)

        return self._recall(measure, shape, pieces, decoding)

    def _recall(self, measure: Callable[[], float], *conditions: object) -> float:
        key = short_hash(repr([platform.node(), self._runtime, self._runtime.cores, conditions]))
        if key not in self._known:
            self._known[key] = measure()
            write_if_changed(layout.SPEEDS, json.dumps(self._known))
        return self._known[key]
