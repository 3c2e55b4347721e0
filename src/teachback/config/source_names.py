"""What a source is called in anything that is handed on, which has neither URLs nor folders."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from teachback.config.data import Data
from teachback.config.outside import REGISTRY
from teachback.config.secrets import without_passwords
from teachback.config.sources import Location, Source

# Many links end in their token, which may hold a dot. A file's name is known by its suffix.
_FILE_NAME = re.compile(
    r"[^/*]+\.(txt|[ct]sv|xlsx|jsonl?|parquet|arrow|tmx|xlf|xliff|xml|sgm|po|zip|tar|tgz|gz|bz2|xz"
    r"|zst|ftz|bin)",
    re.IGNORECASE,
)
_UNNAMED = "a download"


def is_link(path: str) -> bool:
    return urlsplit(path).scheme in ("http", "https")


def file_name(path: str) -> str:
    if is_link(path):
        name = unquote(urlsplit(without_passwords(path)).path).rpartition("/")[2]
        return name if _FILE_NAME.fullmatch(name) else _UNNAMED
    return path if path.startswith(REGISTRY) else PurePosixPath(path).name


def given_names(data: Data) -> Iterator[tuple[Location, str]]:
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
