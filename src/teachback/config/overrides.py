"""Lays a few values over params.yaml, and keeps its comments."""

import io
from collections.abc import Iterator
from copy import copy, deepcopy
from typing import Any

from ruamel.yaml import YAML

from teachback.config.yaml_text import load_yaml
from teachback.errors import UserError


def with_overrides(params: str, overrides: str) -> str:
    """Both are YAML. The keys of `overrides` may be dotted or nested."""
    example = "write overrides like {training.seed: 2}"
    try:
        wanted = load_yaml(overrides, "this")
    except UserError as error:
        raise UserError(f"{example}; {error}") from None
    if wanted is None:
        return params
    if not isinstance(wanted, dict):
        raise UserError(f"{example}, not {overrides!r}")
    return edited(params, YAML().load(overrides))  # which keeps how each value was written


def edited(params: str, overrides: dict[Any, Any]) -> str:
    return dump_params(lay_over(YAML().load(params), overrides))


def lay_over(values: dict[Any, Any], overrides: dict[Any, Any]) -> dict[Any, Any]:
    """A copy of `values`, with those changes."""
    values = deepcopy(values)
    for (*sections, key), value in leaves(overrides):
        section = values
        for name in sections:
            own = section.get(name)
            # A copy, because a YAML anchor may share this section with another.
            section[name] = copy(own) if isinstance(own, dict) else {}
            section = section[name]
        section[key] = value
    return values


def leaves(values: dict[Any, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in values.items():
        path = tuple(str(key).split("."))
        if isinstance(value, dict) and value:
            yield from ((path + rest, leaf) for rest, leaf in leaves(value))
        else:
            yield path, value


def dump_params(values: Any) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 10_000
    yaml.representer.add_representer(
        type(None), lambda self, _: self.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    yaml.dump(values, text)
    return text.getvalue()
