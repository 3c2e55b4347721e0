"""teachback init"""

import shlex
from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path

from teachback.cli.console import Console
from teachback.config.languages import Pair
from teachback.config.loading import params_values, parse_config
from teachback.config.overrides import edited
from teachback.config.profiles.scaling import scaled_budgets
from teachback.config.profiles.starter import OwnFiles, starter_params
from teachback.config.schema import Config, Profile
from teachback.corpus.scripts import pieces_for_characters
from teachback.corpus.sources.amounts import amount_in
from teachback.errors import UserError
from teachback.pipeline.recipe.recipe import build_graph
from teachback.pipeline.workspace.budgets import fair_control, fit_to_hours
from teachback.pipeline.workspace.check import blockers
from teachback.pipeline.workspace.files import create_workspace

_FOR_ANY_CORPUS = ("small", "gpu")


def init(
    folder: Path,
    profile: Profile | None,
    corpus: Path | None,
    bitext: Path | None,
    monolingual: list[str],
    pairs: str | None,
    helpers: str | None,
    hours: float | None,
    control: bool,
) -> None:
    wanted, helping = _parse_pairs("--pairs", pairs), _parse_pairs("--helpers", helpers)
    if bitext and (corpus or helping or len(wanted) != 1):
        raise UserError("--bitext takes its one pair, as in --pairs en-yo, and no --corpus")
    if monolingual and not bitext:
        raise UserError("--monolingual goes with --bitext; a --corpus has its own, in mono/")
    if (hours or control) and not (corpus or bitext) and profile not in (None, "demo"):
        raise UserError("--hours and --control measure your text; give --corpus or --bitext")
    text = OwnFiles(bitext, _parse_files(monolingual, wanted[0])) if bitext else corpus
    profile = profile or ("small" if text else "demo")
    params = starter_params(profile, folder, text, wanted, helping)
    config = _parse(params)
    if text and profile in _FOR_ANY_CORPUS:
        config = _parse(params := _fitted(params, config, folder))
    if sizes := _sizes_for_large_scripts(config):
        config = _parse(params := edited(params, sizes))
    if hours or control:
        config = _parse(params := _timed(params, folder, hours, control))
    create_workspace(folder, params, graph := build_graph(config))

    for note in graph.notes + blockers(config, graph):
        Console().note(note)
    print(f"Created {folder}: the {profile} profile, for {', '.join(map(str, config.data.pairs))}.")
    if not text and any(not source.is_url for source in graph.sources.values()):
        print(f"Put your text where `data` in {folder / 'params.yaml'} expects it, or edit that.")
    print(f"Next: cd {shlex.quote(str(folder))} && teachback {'plan' if text else 'run'}")


def _parse(params: str) -> Config:
    return parse_config(params_values(params), name="this choice of pairs")


def _fitted(params: str, config: Config, folder: Path) -> str:
    characters = {
        pair: amount_in(
            (folder / file.path).resolve()
            for source in data.train
            for file in source.files_for(pair.languages).values()
        ).characters
        for pair, data in config.data.pairs.items()
    }
    largest = max(characters[pair] for pair in config.data.primary_directions.values())
    budgets = scaled_budgets(params_values(params), largest, sum(characters.values()))
    return edited(params, budgets)


def _timed(params: str, folder: Path, hours: float | None, control: bool) -> str:
    """In the workspace, so that `plan` goes by the same measurements of this machine."""
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        values = params_values(params)
        budgets = fit_to_hours(values, hours, control) if hours else fair_control(values)
    return edited(params, budgets)


def _sizes_for_large_scripts(config: Config) -> dict[str, int]:
    """As overrides. Each of a script's characters takes a piece, before any subword does."""
    sizes, own = config.vocabulary, {}
    for pair, data in config.data.pairs.items():
        if extra := pieces_for_characters(pair.languages):
            size = data.vocabulary_size or sizes.pair_size
            own[f"data.pairs.{pair}.vocabulary_size"] = size + extra
    if extra := pieces_for_characters(config.data.languages):
        own["vocabulary.multilingual_size"] = sizes.multilingual_size + extra
    return own


def _parse_pairs(flag: str, text: str | None) -> list[Pair]:
    try:
        return [Pair.parse(name.strip()) for name in text.split(",")] if text else []
    except ValueError as error:
        raise UserError(f"{flag}: {error}") from None


def _parse_files(arguments: Iterable[str], pair: Pair) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for argument in arguments:
        language, _, path = argument.partition("=")
        if language not in pair.languages or not path:
            forms = " or ".join(f"{each}=FILE" for each in pair.languages)
            raise UserError(f"--monolingual: write {forms}, not {argument!r}")
        files.setdefault(language, []).append(Path(path).expanduser())
    return files
