"""Hashes teachback's own code, leaving out what cannot change a result.

That is comments, docstrings, messages, and where each module lies. Every supported version of
Python must give the same hash, or an installed release would pass for edited code.
"""

import ast
import hashlib
import json
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

_OURS = "teachback."
_MESSAGES = "teachback.errors"


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


class SourceHashes:
    def __init__(self, package: Path) -> None:
        self._package = package
        self._parsed: dict[Path, tuple[str, list[tuple[str, Path]]]] = {}

    def of_module(self, module: str) -> str:
        """With all of ours that it imports, and which module each imported name comes from."""
        found, pending = {}, [self._file(module)]
        while pending:
            if (file := pending.pop()) not in found:
                text, imports = self._parse(file)
                names = sorted({(name, self._parse(each)[0]) for name, each in imports})
                found[file] = short_hash([text, names])
                pending += [each for _, each in imports]
        return short_hash(sorted(set(found.values())))

    def of_package(self) -> str:
        return short_hash(sorted(self._parse(file)[0] for file in self._package.rglob("*.py")))

    def of_bytes(self) -> str:
        """Of the files as they are, which is quick."""
        files = sorted(x for suffix in ("py", "html") for x in self._package.rglob(f"*.{suffix}"))
        return short_hash([(str(x), hashlib.sha256(x.read_bytes()).hexdigest()) for x in files])

    def _file(self, module: str) -> Path:
        path = self._package.joinpath(*module.split(".")[1:])
        return package if (package := path / "__init__.py").exists() else path.with_suffix(".py")

    def _parse(self, file: Path) -> tuple[str, list[tuple[str, Path]]]:
        if file not in self._parsed:
            tree = ast.parse(file.read_bytes())
            package = ".".join(file.parent.relative_to(self._package.parent).parts)
            imports = [
                (name, path)
                for name, module in _imports(tree, package)
                if module.startswith(_OURS) and module != _MESSAGES
                if (path := self._file(module)).is_file()
            ]
            template = file.with_suffix(".html")  # page.py renders page.html
            text = _canonical(tree) + (template.read_text("utf-8") if template.exists() else "")
            self._parsed[file] = short_hash(text), imports
        return self._parsed[file]


def _imports(tree: ast.AST, package: str) -> Iterator[tuple[str, str]]:
    """Each name, with a module that it may come from. `from a import b` may mean the module a.b."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (("", alias.name) for alias in names)
            case ast.ImportFrom(module, names, level):
                module = resolve_name("." * level + (module or ""), package)
                for alias in names:
                    name = f"{alias.name} as {alias.asname}"
                    yield from [(name, module), (name, f"{module}.{alias.name}")]
            case ast.Constant(str(text)) if text.replace(".", "_").isidentifier():
                yield "", text  # as in `python -m`


def _canonical(node: object) -> str:
    """Unlike ast.dump, leaves out empty fields, of which each Python version adds more."""
    match node:
        case list():
            return f"[{','.join(filter(None, map(_canonical, node)))}]"
        case ast.Expr(ast.Constant() | ast.Call(ast.Attribute(attr="note" | "warn"))):
            return ""
        case ast.ImportFrom(str(module)) if module.startswith(_OURS):
            return ""
        case ast.Call(ast.Name("UserError" | "ValueError" | "Kind" as name)):
            return name  # a kind's version counts by itself, and not for those that import it
        case ast.JoinedStr(parts):  # Python 3.12.1 ends `{x:{width}}` with an empty string
            return "f" + _canonical([x for x in parts if getattr(x, "value", None) != ""])
        case ast.AST():
            fields = ((k, v) for k, v in ast.iter_fields(node) if v not in (None, []))
            return f"{type(node).__name__}({','.join(f'{k}={_canonical(v)}' for k, v in fields)})"
    return ascii(node)
