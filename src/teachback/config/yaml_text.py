"""Turns YAML into values. Whatever is wrong with the text is told in one line, with its place."""

import unicodedata
from typing import Any

import regex
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.reader import ReaderError

from teachback.errors import UserError

_DEEPEST, _MOST_VALUES = 50, 100_000
_TOO_DEEP = f"values are nested over {_DEEPEST} deep"
# These look like a space, or like nothing, but YAML takes them for letters.
_INVISIBLE = regex.compile(r"[[\p{Z}\p{Cf}]--[ \u200c\u200d]]", regex.VERSION1)
_INVISIBLE_AS_SYNTAX = regex.compile(
    rf"(?:^|(?<=[:\s])){_INVISIBLE.pattern}|{_INVISIBLE.pattern}(?=$|[#\s])", regex.VERSION1
)


def load_yaml(text: str | bytes, name: str) -> Any:
    """By the parser that DVC uses, so both read 5e-4 as a number and `no` as Norwegian."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        try:
            yaml.get_constructor_parser(text)
            yaml.composer.warn_double_anchors = False  # YAML allows them
            root = yaml.composer.get_single_node()
        except RecursionError:
            raise MarkedYAMLError(problem=_TOO_DEEP, problem_mark=yaml.reader.get_mark()) from None
        except (ValueError, LookupError, AssertionError, OverflowError) as error:  # the scanner's
            raise MarkedYAMLError(
                problem=f"it cannot be parsed ({error})", problem_mark=yaml.reader.get_mark()
            ) from None
        if root is None:
            return None
        _check(root, [])
        return yaml.constructor.construct_document(root)
    except YAMLError as error:
        raise UserError(f"{name} is not valid YAML: {_problem(error, text)}") from None


class _Constructor(SafeConstructor):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep=True)
        except (ValueError, TypeError, LookupError, AttributeError, AssertionError) as error:
            kind = str(node.tag).rpartition(":")[2]
            shown = repr(node.value[:40]) if isinstance(node, ScalarNode) else "this"
            problem = f"{shown} is no valid {kind} ({error!s:.60}); if it is text, put it in quotes"
            raise _at(node, problem) from None


def _check(node: Node, above: list[Node], is_key: bool = False) -> int:
    """Returns how many values it stands for, with its aliases written out."""
    if isinstance(node, ScalarNode):
        pattern = _INVISIBLE if is_key else _INVISIBLE_AS_SYNTAX
        if not node.style and (found := pattern.search(node.value)):
            raise _at(node, _invisible(found[0]))
        return 1
    if is_key:
        raise _at(node, "a key must be a name; if this is text, such as {lang}, put it in quotes")
    if any(node is each for each in above):
        raise _at(node, f"the anchor &{node.anchor} holds itself; remove the alias inside it")
    if len(above) == _DEEPEST:
        raise _at(node, _TOO_DEEP)
    count, inside = 1, [*above, node]
    for child in node.value:
        if isinstance(node, MappingNode):
            count += _check(child[0], inside, is_key=True) + _check(child[1], inside)
        else:
            count += _check(child, inside)
        if count > _MOST_VALUES:
            raise _at(node, f"this comes to over {_MOST_VALUES:,} values, with its aliases")
    return count


def _at(node: Node, problem: str) -> YAMLError:
    return _NodeError(problem=problem, problem_mark=node.start_mark)


class _NodeError(MarkedYAMLError):
    """In text that parses."""


def _problem(error: YAMLError, text: str | bytes) -> str:
    if isinstance(error, ReaderError):
        if error.encoding != "unicode":
            line = text[: error.position].count(b"\n") + 1 if isinstance(text, bytes) else 1
            return f"line {line}: it is not {error.encoding.upper()}; save it as UTF-8"
        line = _as_text(text)[: error.position].count("\n") + 1
        return f"line {line}: it holds the control character U+{error.character:04X}; remove it"
    assert isinstance(error, MarkedYAMLError)
    line = (error.problem_mark or error.context_mark).line + 1
    problem = f"line {line}: {' '.join(str(error.problem or error.context).split())}"
    if not isinstance(error, _NodeError):  # the parser stumbles some way after such a character
        for number, content in enumerate(_as_text(text).split("\n")[: line + 1], 1):
            if found := _INVISIBLE.search(content.partition("#")[0]):
                return f"{problem}. Also, line {number}: {_invisible(found[0])}"
    return problem


def _as_text(text: str | bytes) -> str:
    return text.decode("utf-8-sig", "replace") if isinstance(text, bytes) else text


def _invisible(character: str) -> str:
    name = unicodedata.name(character, "character").lower()
    return (
        f"it holds an invisible {name} (U+{ord(character):04X}), as text pasted from a page may; "
        "type that line again, with ordinary spaces"
    )
