"""Hashes teachback's own code, leaving out what cannot change a result.

A kind's code is its class, and every top-level definition that it names, directly or not.
Comments, docstrings, messages, functions' annotations and where a definition lies do not count.
Every supported version of Python must give the same hash, or an installed release would pass for
edited code.
"""

import ast
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path

_OURS = "teachback."
_MESSAGES = "teachback.errors"
# What belongs to a machine decides no rerun. Code that reads a flag counts as any other code does.
_OF_THE_MACHINE = {"Context", "Events", "Runtime"}
_ON_IMPORT, _EVERY_NAME = "", "*"  # in place of a name


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class _Definition:
    module: str
    text: str  # a hash
    names: frozenset[str]  # those that it uses, and the modules that it spells out


@dataclass(frozen=True)
class _Module:
    definitions: dict[str, list[_Definition]]  # by the name that each binds
    imports: dict[str, list[tuple[str, str]]]  # the module and the name there, by the name here


class SourceHashes:
    def __init__(self, package: Path) -> None:
        self._package = package
        self._parsed: dict[str, _Module] = {}

    def of_definition(self, module: str, name: str) -> str:
        """With all that it uses, and which definition each name stands for."""
        found, pending = {}, list(self._resolve(module, name))
        while pending:
            if (own := pending.pop()) not in found:
                uses = [(name, x) for name in own.names for x in self._resolve(own.module, name)]
                found[own] = short_hash([own.text, sorted({(name, x.text) for name, x in uses})])
                pending += [each for _, each in uses]
                pending += self._parse(own.module).definitions.get(_ON_IMPORT, [])
        return short_hash(sorted(set(found.values())))

    def of_package(self) -> str:
        files = self._package.rglob("*.py")
        texts = (_canonical(ast.parse(x.read_bytes()), set()) + _template(x) for x in files)
        return short_hash(sorted(map(short_hash, texts)))

    def of_bytes(self) -> str:
        """Of the files as they are, which is quick."""
        files = sorted(x for suffix in ("py", "html") for x in self._package.rglob(f"*.{suffix}"))
        return short_hash([(str(x), hashlib.sha256(x.read_bytes()).hexdigest()) for x in files])

    def _resolve(self, module: str, name: str) -> Iterator[_Definition]:
        if name.startswith(_OURS):  # as in `python -m`
            module, name = name, _EVERY_NAME
        if module == _MESSAGES or name in _OF_THE_MACHINE or not self._file(module).is_file():
            return
        parsed = self._parse(module)
        if name == _EVERY_NAME:
            for each in parsed.definitions.keys() - _OF_THE_MACHINE:
                yield from parsed.definitions[each]
        yield from parsed.definitions.get(name, [])
        for origin, original in parsed.imports.get(name, []):
            if not f"{origin}.".startswith(_OURS):
                yield _Definition(module, f"{origin} {original}", frozenset())
            elif self._file(submodule := f"{origin}.{original}").is_file():
                yield from self._resolve(submodule, _EVERY_NAME)
            else:
                yield from self._resolve(origin, original)

    def _file(self, module: str) -> Path:
        path = self._package.joinpath(*module.split(".")[1:])
        return package if (package := path / "__init__.py").exists() else path.with_suffix(".py")

    def _parse(self, module: str) -> _Module:
        if module not in self._parsed:
            tree = ast.parse((file := self._file(module)).read_bytes())
            package = ".".join(file.parent.relative_to(self._package.parent).parts)
            self._parsed[module] = parsed = _Module(defaultdict(list), defaultdict(list))
            for name, origin, original in _imports(tree, package):
                parsed.imports[name].append((origin, original))
            for statement in tree.body:
                if text := _canonical(statement, names := set[str]()):
                    own = _Definition(module, short_hash(text + _template(file)), frozenset(names))
                    parsed.definitions[_bound_by(statement)].append(own)
        return self._parsed[module]


def _template(file: Path) -> str:
    """page.py renders page.html."""
    return html.read_text("utf-8") if (html := file.with_suffix(".html")).exists() else ""


def _bound_by(statement: ast.stmt) -> str:
    """Any other statement may act on all that its module does."""
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
    return _ON_IMPORT


def _imports(tree: ast.AST, package: str) -> Iterator[tuple[str, str, str]]:
    """Each name that an import binds, in any scope, with its module and its name there."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from ((x.asname or x.name.split(".")[0], x.name, _EVERY_NAME) for x in names)
            case ast.ImportFrom(module, names, level):
                module = resolve_name("." * level + (module or ""), package)
                yield from ((x.asname or x.name, module, x.name) for x in names)


def _canonical(node: object, names: set[str]) -> str:
    """Adds to `names` those that it uses.

    Unlike ast.dump, it leaves out empty fields, of which each Python version adds more.
    """
    match node:
        case list():
            return f"[{','.join(filter(None, (_canonical(each, names) for each in node)))}]"
        case ast.Expr(ast.Constant() | ast.Call(ast.Attribute(attr="note" | "warn"))):
            return ""
        case ast.Import() | ast.ImportFrom():
            return ""
        case ast.Call(ast.Name("UserError" | "ValueError" | "Kind" as name)):
            return name  # a kind's version counts by itself, and not for those that use it
        case ast.JoinedStr(parts):  # Python 3.12.1 ends `{x:{width}}` with an empty string
            return "f" + _canonical([x for x in parts if getattr(x, "value", None) != ""], names)
        case ast.arg(name):
            return name
        case ast.Name(name):
            names.add(name)
        case str(text) if text.startswith(_OURS) and text.replace(".", "_").isidentifier():
            names.add(text)
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = ((k, v) for k, v in ast.iter_fields(node) if v not in (None, []) and k != "returns")
    return f"{type(node).__name__}({','.join(f'{k}={_canonical(v, names)}' for k, v in fields)})"
