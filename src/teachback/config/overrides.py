"""Lays a few values over params.yaml, and keeps its comments."""

from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from teachback.config.starter import dump_params
from teachback.errors import UserError


def with_overrides(params: str, overrides: str) -> str:
    """Both are YAML. The keys of `overrides` may be dotted or nested."""
    try:
        wanted = YAML().load(overrides)
    except YAMLError:
        wanted = overrides
    if wanted is None:
        return params
    if not isinstance(wanted, dict):
        raise UserError(f"write overrides like {{training.seed: 2}}, not {overrides!r}")
    values = YAML().load(params)
    for (*sections, key), value in _leaves(wanted, []):
        section = values
        for name in sections:
            if not isinstance(section.get(name), dict):
                section[name] = {}
            section = section[name]
        section[key] = value
    return dump_params(values)


def _leaves(values: dict[Any, Any], section: list[str]) -> Iterator[tuple[list[str], Any]]:
    for key, value in values.items():
        path = [*section, *str(key).split(".")]
        if isinstance(value, dict) and value:
            yield from _leaves(value, path)
        else:
            yield path, value
