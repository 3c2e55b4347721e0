"""Lays a few values over params.yaml, and keeps its comments."""

import io
from collections.abc import Iterator
from copy import copy, deepcopy
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.representer import RoundTripRepresenter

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
        section[key] = _on_one_line(value) if type(value) is list else value
    return values


def _on_one_line(values: list[Any]) -> CommentedSeq:
    (sequence := CommentedSeq(values)).fa.set_flow_style()
    return sequence


def leaves(values: dict[Any, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in values.items():
        path = tuple(str(key).split("."))
        if isinstance(value, dict) and value:
            yield from ((path + rest, leaf) for rest, leaf in leaves(value))
        else:
            yield path, value


class _Representer(RoundTripRepresenter):
    def represent_text(self, text: str) -> Any:
        """DVC's parser refuses a bare colon within braces, as in {path: https://example.org}."""
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"' if ":" in text else None)

    def represent_null(self, _: None) -> Any:
        return self.represent_scalar("tag:yaml.org,2002:null", "null")


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(type(None), _Representer.represent_null)


def dump_params(values: Any) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width, yaml.Representer = 10_000, _Representer
    yaml.dump(values, text)
    return text.getvalue()
