"""How fast this machine trains and decodes. It is measured once for each model and setting."""

import json
import platform
from collections.abc import Callable

from teachback.config.models import Architecture, Decoding, Runtime, Training
from teachback.files import read_memo, write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import short_hash

# Of one core, in the multiplications of a forward pass a second.
_ROUGH_TRAINING, _ROUGH_DECODING = 1e10, 1e10
# Models of one shape share a measurement, so that its noise cannot shorten a control's training.
_PIECES = 3000


class Speeds:
    def __init__(self, runtime: Runtime, may_measure: bool = True) -> None:
        """If it may not, what was never measured is guessed from the model's size."""
        self._runtime, self._may_measure = runtime.for_each_stage(), may_measure
        self._known: dict[str, float] = read_memo(layout.SPEEDS)

    def seconds_an_update(self, shape: Architecture, pieces: int, training: Training) -> float:
        def measure() -> float:
            from teachback.training.speed import time_update

            return time_update(shape, _PIECES, training, self._runtime)

        guess = training.batch_tokens * shape.multiplications(_PIECES) / _ROUGH_TRAINING
        seconds = self._recall(measure, guess, shape, training.batch_tokens, training.optimizer)
        return seconds * shape.multiplications(pieces) / shape.multiplications(_PIECES)

    def seconds_a_token(self, shape: Architecture, pieces: int, decoding: Decoding) -> float:
        def measure() -> float:
            from teachback.training.speed import time_decoding

            return time_decoding(shape, pieces, decoding, self._runtime)

        guess = decoding.beam_size * shape.multiplications(pieces) / _ROUGH_DECODING
        return self._recall(measure, guess, shape, pieces, decoding)

    def _recall(self, measure: Callable[[], float], guess: float, *conditions: object) -> float:
        key = short_hash(repr([platform.node(), self._runtime, self._runtime.cores, conditions]))
        if key not in self._known and self._may_measure:
            self._known[key] = measure()
            write_if_changed(layout.SPEEDS, json.dumps(self._known))
        return self._known.get(key, guess)
