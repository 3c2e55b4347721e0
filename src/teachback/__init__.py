"""Translation systems for languages with little data, by the recipe of Hendy et al. 2021.

These names are the whole public API. Every module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from teachback.errors import UserError

__all__ = ["Translator", "UserError", "Workspace", "score"]

if TYPE_CHECKING:
    from teachback.api import Translator
    from teachback.evaluation.any_translations import score
    from teachback.workspace import Workspace
else:
    _HOMES = {"Translator": "api", "Workspace": "workspace", "score": "evaluation.any_translations"}

    def __getattr__(name: str) -> object:
        """On first use, so that the command line starts at once."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        """For a notebook's completion."""
        return [*globals(), *_HOMES]
