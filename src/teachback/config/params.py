"""Reads params.yaml, and lists everything that is wrong with it at once."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from teachback.config.base import OneOrMore, Seed
from teachback.config.checks.consistency import inconsistencies
from teachback.config.migration import migrated
from teachback.config.models import Training
from teachback.config.overrides import lay_over
from teachback.config.schema import Config
from teachback.config.trials import BASE, MAIN, Trial
from teachback.config.yaml_text import load_yaml
from teachback.errors import UserError

PARAMS = Path("params.yaml")
_SEED = "training.seed"


def load_config(path: Path = PARAMS, trial: Trial = MAIN) -> Config:
    return parse_config(_read(path), str(path), trial)


def load_trials(path: Path = PARAMS) -> dict[str, list[Trial]]:
    """The base and each variant, with every seed. It finds the mistakes of all of them."""
    values, name = _read(path), str(path)
    trials = {}
    for variant in [BASE, *parse_config(values, name).variants]:
        parse_config(values, name, Trial(variant=variant))
        _, *further = _seeds(with_variant(values, variant), name)
        trials[variant] = [Trial(variant=variant, seed=seed) for seed in [None, *further]]
    return trials


def _read(path: Path) -> Any:
    if not path.is_file():
        raise UserError(
            f"{path} is not in this folder; go to a workspace, or run `teachback init DIR`"
        )
    return load_yaml(path.read_bytes(), str(path))


def params_values(text: str | bytes) -> Any:
    return load_yaml(text, str(PARAMS))


def parse_config(values: Any, name: str = str(PARAMS), trial: Trial = MAIN) -> Config:
    if trial.variant != BASE:
        known = parse_config(values, name).variants
        if trial.variant not in known:
            listed = ", ".join([BASE, *known])
            raise UserError(f"{name} has no `variants.{trial.variant}`; it has {listed}")
        values, name = with_variant(values, trial.variant), f"variants.{trial.variant} in {name}"
    seeds = _seeds(values, name)
    if trial.seed not in [None, *seeds]:
        raise UserError(f"training.seed in {name} does not list {trial.seed}; add it there")
    seed = seeds[0] if trial.seed is None else trial.seed
    config = _validated(lay_over(values, {_SEED: seed}) if _lists_seeds(values) else values, name)
    config._trial = Trial(variant=trial.variant, seed=None if seed == seeds[0] else seed)
    return config


def _validated(values: Any, name: str) -> Config:
    values, notes = migrated(values)
    try:
        config = Config.model_validate({} if values is None else values)
    except ValidationError as error:
        raise _needs_mending(name, map(_describe, error.errors())) from None
    if problems := list(inconsistencies(config)):
        raise _needs_mending(name, problems)
    config._notes = [f"{name}: {note}" for note in notes]
    return config


def with_variant(values: Any, variant: str) -> Any:
    return values if variant == BASE else lay_over(values, values["variants"][variant])


def _seed_setting(values: Any) -> Any:
    training = values.get("training") if isinstance(values, dict) else None
    return training.get("seed") if isinstance(training, dict) else None


def _lists_seeds(values: Any) -> bool:
    return isinstance(_seed_setting(values), list)


def _seeds(values: Any, name: str) -> list[int]:
    """A single one is left for the schema to check, along with everything else."""
    if not _lists_seeds(values):
        return [found if isinstance(found := _seed_setting(values), int) else Training().seed]
    try:
        return TypeAdapter(OneOrMore[Seed]).validate_python(_seed_setting(values), strict=True)
    except ValidationError as error:
        problems = (_describe({**each, "loc": (_SEED,)}) for each in error.errors())
        raise _needs_mending(name, problems) from None


def _needs_mending(name: str, problems: Iterable[str]) -> UserError:
    return UserError(f"{name} needs mending:" + "".join(f"\n  {problem}" for problem in problems))


def _describe(error: ErrorDetails) -> str:
    path = [str(part) for part in error["loc"] if part != "[key]"]
    key = ".".join(x if x.isprintable() else repr(x) for x in path) or "the top level"
    match error["type"]:
        case "extra_forbidden":
            return f"{key}: unknown key; {_suggest_key(path)}"
        case "missing":
            return f"{key}: this key is required"
        case "value_error":
            return f"{key}: {error['ctx']['error']}"
        case "model_type" | "dict_type":
            return f"{key}: expected keys and values, not {error['input']!r}"
        case "too_short":
            return f"{key}: is empty; give at least one"
    return f"{key}: {error['msg'].removeprefix('Input ')}, not {error['input']!r}"


def _suggest_key(path: list[str]) -> str:
    *section, unknown = path
    every_key = list(_keys(Config, []))
    beside = [key[-1] for key in every_key if _is_same_section(key[:-1], section)]
    if close := get_close_matches(unknown, beside, n=1):
        return f"did you mean {close[0]}?"
    if elsewhere := [key for key in every_key if key[-1] == unknown]:
        nearest = min(elsewhere, key=lambda key: (key[0] != path[0], len(key)))
        return f"did you mean {'.'.join(nearest)}?"
    return f"the keys here are {', '.join(beside)}"


def _keys(annotation: Any, section: list[str]) -> Iterator[list[str]]:
    """Every key under a type, as a path. `*` is a name or position that the user chooses."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield [*section, name]
            yield from _keys(field.annotation, [*section, name])
    else:
        is_container = getattr(annotation, "__origin__", None) in (list, dict)
        is_container = is_container and not hasattr(annotation, "__metadata__")
        for argument in get_args(annotation):
            yield from _keys(argument, [*section, "*"] if is_container else section)


def _is_same_section(pattern: list[str], section: list[str]) -> bool:
    return len(pattern) == len(section) and all(
        wanted in ("*", part) for wanted, part in zip(pattern, section, strict=True)
    )
