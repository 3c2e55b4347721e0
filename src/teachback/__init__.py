"""Translation systems for languages with little data, by the recipe of Hendy et al. 2021.

`Translator` and `UserError` are the whole public API. Every module is internal.
"""

from typing import TYPE_CHECKING

from teachback.errors import UserError

__all__ = ["Translator", "UserError"]

if TYPE_CHECKING:
    from teachback.api import Translator
else:

    def __getattr__(name: str) -> object:
        """On first use, so that the command line starts without CTranslate2."""
        if name != "Translator":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from teachback.api import Translator

        return Translator
