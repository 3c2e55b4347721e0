"""What decides that a stage reruns: its job, and the version of its kind.

stages/versions.json gives each version an id, and a hash of the code that is known to give its
results. Other code, as in an edited checkout, goes by its own hash, so it never passes for that
version. The hash is taken over syntax trees, and leaves out comments, docstrings, messages, and
where each module lies.
"""

import ast
import hashlib
import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from teachback.pipeline.graph import Stage
from teachback.stages.job import Job
from teachback.stages.record import JobSpec

PACKAGE = "teachback"
_PACKAGE_FOLDER = Path(__file__).parent.parent
VERSIONS = _PACKAGE_FOLDER / "stages/versions.json"
# Settings reach a stage as values in its job. The others change no output.
_NOT_COUNTED = tuple(f"{PACKAGE}.{name}" for name in ("config", "errors", "events", "files"))


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def fingerprint(spec: JobSpec) -> str:
    """The stage's one parameter in dvc.lock."""
    return "-".join(filter(None, [short_hash(spec.model_dump()), spec.sources]))


class CodeHashes:
    def __init__(self) -> None:
        self._parsed: dict[str, tuple[str, list[str]]] = {}

    def job_spec(self, stage: Stage, sources: str | None) -> JobSpec:
        code, recorded = self.of_kind(type(stage.job)), self.recorded.get(stage.job.kind.name)
        if recorded and recorded["code"] == code:
            code = str(recorded["id"])
        return JobSpec(
            stage=stage.name,
            kind=stage.job.kind.name,
            version=stage.job.kind.version,
            # A copy depends on no code, so an upgrade never needs the user's files back.
            code=None if sources else code,
            sources=sources,
            job=stage.job.model_dump(mode="json"),
        )

    @cached_property
    def recorded(self) -> dict[str, dict[str, str | int]]:
        return dict(json.loads(VERSIONS.read_bytes()))

    def of_kind(self, job_type: type[Job]) -> str:
        """Of its module, and all of ours that it imports."""
        found, pending = {}, [job_type.__module__]
        while pending:
            if (module := pending.pop()) not in found:
                found[module], imported = self._parse(module)
                pending += imported
        return short_hash(sorted(found.values()))

    def of_package(self) -> str:
        paths = (x.relative_to(_PACKAGE_FOLDER.parent) for x in _PACKAGE_FOLDER.rglob("*.py"))
        modules = sorted(".".join(path.with_suffix("").parts) for path in paths)
        return short_hash([self.recorded, *(self._parse(module)[0] for module in modules)])

    def _parse(self, module: str) -> tuple[str, list[str]]:
        if module not in self._parsed:
            tree = ast.parse(_file(module).read_bytes())
            imported = [
                name
                for name in _imported_names(tree)
                if not name.startswith(_NOT_COUNTED) and _is_ours(name) and _file(name).is_file()
            ]
            template = _file(module).with_suffix(".html")  # page.py renders page.html
            text = _canonical(tree) + (template.read_text("utf-8") if template.exists() else "")
            self._parsed[module] = short_hash(text), imported
        return self._parsed[module]


def _is_ours(module: str) -> bool:
    return module.startswith(f"{PACKAGE}.")


def _file(module: str) -> Path:
    return _PACKAGE_FOLDER.joinpath(*module.split(".")[1:]).with_suffix(".py")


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
    match node:
        case list():
            return f"[{','.join(filter(None, map(_canonical, node)))}]"
        case ast.Expr(ast.Constant() | ast.Call(ast.Attribute(attr="note" | "warn"))):
            return ""
        case ast.ImportFrom(str(module)) if _is_ours(module):
            return ""
        case ast.Call(ast.Name("UserError")):
            return "UserError"
        case ast.AST():
            fields = ((k, v) for k, v in ast.iter_fields(node) if v not in (None, []))
            return f"{type(node).__name__}({','.join(f'{k}={_canonical(v)}' for k, v in fields)})"
    return ascii(node)
