"""What an export calls each source. A share link's path is its password, so no address appears."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from teachback.config.data import Data
from teachback.config.outside import REGISTRY
from teachback.config.sources import Location, Source
from teachback.history.archive import Archive

# Many links end in their token, which may hold a dot. A file's name is known by its suffix.
_FILE_NAME = re.compile(
    r"[^/]+\.(txt|[ct]sv|xlsx|jsonl?|parquet|arrow|tmx|xlf|xliff|xml|sgm|po|zip|tar|tgz|gz|bz2|xz"
    r"|zst|ftz|bin)",
    re.IGNORECASE,
)
_UNNAMED = "a download"


def hide_addresses(ancestry: dict[str, Any], archive: Archive) -> None:
    """Replaces the path or URL of each source in a lineage, and in its earlier runs."""
    runs = {run.id: run for run in archive.runs}
    for traced in [ancestry, *ancestry["earlier"]]:
        run = runs[traced["run"]["id"]]
        given = dict(_given_names(run.config.data))
        names = {copy.as_posix(): given.get(each) for copy, each in run.graph.sources.items()}
        for source in traced["sources"]:
            if not (origin := source["origin"]) or origin.startswith(REGISTRY):
                continue
            if urlsplit(origin).scheme in ("http", "https"):
                name = unquote(urlsplit(origin).path).rpartition("/")[2]
                name = name if _FILE_NAME.fullmatch(name) else _UNNAMED
                source["files"] = dict(zip([name], source["files"].values(), strict=False))
            else:
                name = PurePosixPath(origin).name
            source["origin"] = names.get(source["path"]) or name


def _given_names(data: Data) -> Iterator[tuple[Location, str]]:
    sources: list[tuple[Source, tuple[str, ...]]] = [
        (source, pair.languages)
        for pair, own in data.pairs.items()
        for listed in (own.train, own.dev, own.test, *own.more_tests.values())
        for source in listed or ()
    ]
    sources += [(x, (language,)) for language, own in data.monolingual.items() for x in own]
    for source, languages in sources:
        if source.name and (source.path or source.files):
            yield from ((x.location, source.name) for x in source.files_for(languages).values())
