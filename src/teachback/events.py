"""How running code says what it is doing, without knowing who listens."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Protocol

Advance = Callable[[int], None]


class Events(Protocol):
    def note(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...

    def measure(self, update: int, values: Mapping[str, float]) -> None:
        """One point of a training curve."""

    def progress(self, total: int, unit: str) -> AbstractContextManager[Advance]:
        """Follows a long task; `total` is 0 if unknown. Call what it yields with each amount."""


class Transcript:
    """Keeps the notes and warnings, and passes everything on."""

    def __init__(self, listener: Events) -> None:
        self.messages: list[str] = []
        self._listener = listener

    def note(self, message: str) -> None:
        self.messages.append(message)
        self._listener.note(message)

    def warn(self, message: str) -> None:
        self.messages.append(f"warning: {message}")
        self._listener.warn(message)

    def measure(self, update: int, values: Mapping[str, float]) -> None:
        self._listener.measure(update, values)

    def progress(self, total: int, unit: str) -> AbstractContextManager[Advance]:
        return self._listener.progress(total, unit)
