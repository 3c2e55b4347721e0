"""A hash of the code that a stage runs: its module and all of ours that it imports.

It is taken over syntax trees, so comments, docstrings and formatting do not count, and it is
the same in a checkout and in an installed package.
"""

import ast
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

PACKAGE = "teachback"
_PACKAGE_FOLDER = Path(__file__).parent.parent
# Settings reach a stage as values in its job. The other two change no output.
_NOT_COUNTED = (f"{PACKAGE}.config", f"{PACKAGE}.errors", f"{PACKAGE}.events")


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


class Fingerprints:
    def __init__(self, package_folder: Path = _PACKAGE_FOLDER) -> None:
        self._folder = package_folder
        self._parsed: dict[str, tuple[str, list[str]]] = {}

    def of_kind(self, kind: str) -> str:
        return short_hash({name: self._parse(name)[0] for name in sorted(self.modules(kind))})

    def of_package(self) -> str:
        files = sorted(self._folder.rglob("*.py"))
        names = [
            ".".join([PACKAGE, *x.relative_to(self._folder).with_suffix("").parts]) for x in files
        ]
        return short_hash({name: self._parse(name)[0] for name in names})

    def modules(self, kind: str) -> set[str]:
        found, pending = set(), [f"{PACKAGE}.stages.{kind}"]
        while pending:
            if (module := pending.pop()) not in found:
                found.add(module)
                pending += self._parse(module)[1]
        return found

    def _parse(self, module: str) -> tuple[str, list[str]]:
        if module not in self._parsed:
            tree = ast.parse(self._file(module).read_bytes())
            imported = [
                name
                for name in _imported_names(tree)
                if name.startswith(f"{PACKAGE}.")
                and not name.startswith(_NOT_COUNTED)
                and self._file(name).is_file()
            ]
            template = self._file(module).with_suffix(".html")  # page.py renders page.html
            text = _canonical(tree) + (template.read_text("utf-8") if template.exists() else "")
            self._parsed[module] = short_hash(text), imported
        return self._parsed[module]

    def _file(self, module: str) -> Path:
        return self._folder.joinpath(*module.split(".")[1:]).with_suffix(".py")


def _imported_names(tree: ast.AST) -> Iterator[str]:
    """Includes imports inside functions. `from a import b` may mean the module a.b."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _canonical(node: object) -> str:
    """Unlike ast.dump, leaves out empty fields, of which each Python version adds more."""
    if isinstance(node, list):
        return f"[{','.join(_canonical(item) for item in node if not _is_docstring(item))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = (f"{k}={_canonical(v)}" for k, v in ast.iter_fields(node) if v not in (None, []))
    return f"{type(node).__name__}({','.join(fields)})"


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
