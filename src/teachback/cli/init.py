"""teachback init"""

import shlex
from pathlib import Path

from ruamel.yaml import YAML

from teachback.cli.console import Console
from teachback.config.languages import Pair
from teachback.config.loading import parse_config
from teachback.config.schema import Profile
from teachback.config.starter import starter_params
from teachback.errors import UserError
from teachback.pipeline.recipe import build_graph
from teachback.pipeline.workspace import create_workspace


def init(
    folder: Path,
    profile: Profile | None,
    corpus: Path | None,
    pairs: str | None,
    helpers: str | None,
) -> None:
    profile = profile or ("small" if corpus else "demo")
    params = starter_params(
        profile, folder, corpus, _parse_pairs("--pairs", pairs), _parse_pairs("--helpers", helpers)
    )
    config = parse_config(YAML(typ="safe").load(params), name="this choice of pairs")
    graph = build_graph(config)
    create_workspace(folder, params, graph)

    for note in graph.notes + graph.blockers:
        Console().note(note)
    print(f"Created {folder}: the {profile} profile, for {', '.join(map(str, config.data.pairs))}.")
    if not corpus and any(not source.is_url for source in graph.sources.values()):
        print(f"Put your text where `data` in {folder / 'params.yaml'} expects it, or edit that.")
    print(f"Next: cd {shlex.quote(str(folder))} && teachback run")


def _parse_pairs(flag: str, text: str | None) -> list[Pair]:
    try:
        return [Pair.parse(name.strip()) for name in text.split(",")] if text else []
    except ValueError as error:
        raise UserError(f"{flag}: {error}") from None
