"""Whether other workspaces may depend on this one's DVC cache."""

from contextlib import suppress
from pathlib import Path

from teachback.errors import UserError
from teachback.files import write_if_changed
from teachback.pipeline.dvc.objects import stores_of
from teachback.pipeline.source_hash import short_hash

_GUESTS = "teachback-guests"  # in a cache: a file for each workspace that uses it from outside


def sign_as_guest(cache: Path) -> None:
    """Nothing else would tell the workspace that holds the cache."""
    if not cache.resolve().is_relative_to(here := Path.cwd()):
        with suppress(OSError):  # it is another user's
            write_if_changed(cache / _GUESTS / short_hash(str(here)), str(here))


def why_cache_may_be_shared() -> str | None:
    if not (cache := _cache_of(Path())).is_relative_to(Path.cwd()):
        return f"DVC's cache, {cache}, is outside this workspace, so others may use it"
    for guest in (Path(file.read_text("utf-8")) for file in cache.glob(f"{_GUESTS}/[!.]*")):
        if _still_uses(guest, cache):
            return f"the workspace {guest} uses this one's DVC cache"
    return None


def _cache_of(workspace: Path) -> Path:
    return Path(stores_of(workspace)[0].url).resolve()


def _still_uses(guest: Path, cache: Path) -> bool:
    try:
        return _cache_of(guest) == cache
    except UserError:  # it is gone
        return False
    except PermissionError:
        return True
