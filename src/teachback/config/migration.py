"""Turns the settings of any earlier release into today's, so the schema holds only what is in use.

To delete or rename a key, or to respell a value, add a row to `CHANGES`.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

Values = dict[str, Any]


@dataclass(frozen=True)
class Deleted:
    key: str  # dotted; * stands for any one name, as in *.training.dropout
    reason: str

    def apply(self, section: Values, name: str) -> str | None:
        del section[name]
        return f"is no longer used, because {self.reason}; delete it"


@dataclass(frozen=True)
class Renamed:
    key: str
    new_name: str  # in the same section; it wins if both are given

    def apply(self, section: Values, name: str) -> str | None:
        section.setdefault(self.new_name, section.pop(name))
        return f"is now called {self.new_name}; write that in its place"


@dataclass(frozen=True)
class Respelt:
    key: str
    old: str
    new: str
    applies_to: Callable[[Values], bool] = lambda _: True  # given all the settings

    def apply(self, section: Values, name: str) -> str | None:
        if section[name] != self.old:
            return None
        section[name] = self.new
        return f"{self.old} is read as {self.new}; write that in its place"


Change = Deleted | Renamed | Respelt


def _has_one_teacher(values: Values) -> bool:
    settings = values.get("back_translation")
    return isinstance(settings, dict) and (
        settings.get("enabled") is False or settings.get("rounds") == 1
    )


# Oldest first.
CHANGES: list[Change] = [
    Renamed("runtime.fused_attention", "fast_path"),
    Deleted("runtime.cuda_graphs", "runtime.fast_path is the one switch"),
    Deleted("runtime.compile", "runtime.fast_path is the one switch"),
    Deleted(
        "vocabulary.tokenise_once",
        "models tokenise their own text (`teachback keep` spares those that you have)",
    ),
    # Up to 0.3.1, teacher-bt1 was another name for the last teacher.
    Respelt("student.init", "teacher-bt1", "teacher"),
    Respelt("combination.init", "teacher-bt1", "teacher"),
    Respelt("selection.final", "teacher-bt1", "teacher", applies_to=_has_one_teacher),
]
# What still parses, but meant something else to a run that was stored by 0.3.1 or earlier.
FORMER_MEANINGS: list[Change] = [Respelt("selection.final", "teacher-bt1", "teacher")]


def migrated(values: Any, changes: list[Change] = CHANGES) -> tuple[Any, list[str]]:
    """A copy of nested settings, with a note for each change. Mistakes are left to the schema."""
    values, notes = deepcopy(values), []
    for change in changes:
        for path, section in list(_matches(values, change.key.split("."))):
            if isinstance(change, Respelt) and not change.applies_to(values):
                continue
            if path[-1] in section and (note := change.apply(section, path[-1])):
                notes.append(f"{'.'.join(path)}: {note}")
    return values, notes


def _matches(section: Any, pattern: list[str]) -> Iterator[tuple[list[str], Values]]:
    """Each key's path, and the section that holds it."""
    first, *rest = pattern
    for name in section if isinstance(section, dict) else ():
        if first in ("*", name):
            found = _matches(section[name], rest) if rest else [([], section)]
            yield from (([str(name), *path], holder) for path, holder in found)
