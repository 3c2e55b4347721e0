"""The command line. A command's module is imported only when it runs, so that help is instant."""

import ast
import atexit
import gc
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any, Literal, NoReturn

from cyclopts import App, CycloptsError, Parameter, Token, convert

from teachback.config.secrets import without_passwords
from teachback.errors import UserError

# Each is a function. Its parameters are the command's flags, and its docstring is the help.
COMMANDS = (
    "running.init:init",
    "text.preview:preview",
    "text.dropped:dropped",
    "running.pin:pin",
    "running.plan:plan",
    "running.plan:preflight",
    "running.run:run",
    "running.keep:keep",
    "results.compare:compare",
    "results.ui:ui",
    "results.lineage:lineage",
    "running.curve:curve",
    "text.suggest:suggest",
    "results.publish:publish",
    "results.retrain:retrain",
    "results.promote:promote",
    "results.gc:gc",
    "cluster.compile:compile",
    "cluster.kubeflow_runs:submit",
    "cluster.kubeflow_runs:pull",
    "systems.translate:translate",
    "systems.serve:serve",
    "text.score:score",
    "systems.export:export",
    "systems.fairseq_tools:import_",
    "systems.fairseq_tools:fairseq",
    "main:completion",
)
_UNLISTED = ("running.stage:stage", "cluster.task:task")  # for dvc.yaml and Kubeflow's containers
_SMALL = "teachback-translate"  # the distribution that small/ builds
_COMMANDS_OF_SMALL = ("systems.translate:translate", "systems.serve:serve", "main:completion")
_BEYOND_SMALL = (
    "is not in this small installation, which translates and serves an export (--model); "
    f"run `pip uninstall {_SMALL}`, then `pip install .` in a clone of teachback"
)

# Python's default of 700 spends a fifth of torch's import in the collector.
ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000
_NO_TELEMETRY = {
    "DVC_NO_ANALYTICS": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def main_and_exit(argv: Sequence[str] | None = None) -> NoReturn:
    """Skips the interpreter's teardown, which is slow once torch is loaded."""
    status = main(argv)
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    os.environ.update(_NO_TELEMETRY | os.environ)
    words = _marked(sys.argv[1:] if argv is None else argv)
    try:
        status = _run(words)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `teachback translate | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (CycloptsError, UserError, OSError) as error:
        print(f"error: {without_passwords(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, CycloptsError) else 1
    except KeyboardInterrupt:
        return 130
    return int(status or 0) if words else 2


def _run(words: list[str]) -> Any:
    lacking = {*COMMANDS, *_UNLISTED}.difference(_commands())
    if words and words[0] in (each.partition(":")[2].rstrip("_") for each in lacking):
        raise UserError(f"`teachback {words[0]}` {_BEYOND_SMALL}")
    try:
        app = build_app(with_summaries=not words or words[0].startswith("-"))
        command, arguments, _ = app.parse_args(words)
        return command(*arguments.args, **arguments.kwargs)
    except ModuleNotFoundError as error:  # as for `translate` in a workspace
        if lacking:
            raise UserError(f"this needs {error.name}, which {_BEYOND_SMALL}") from None
        raise


def build_app(with_summaries: bool = False) -> App:
    app = App(
        name="teachback",
        help="Builds translation systems for languages with little data.",
        version=lambda: f"teachback {version(_SMALL if _is_small() else 'teachback')}",
        help_format="plaintext",
        print_error=False,
        exit_on_error=False,
        default_parameter=Parameter(
            converter=_convert, negative=(), json_list=False, show_default=lambda x: x or None
        ),
    )
    for position, path in enumerate(_commands()):
        app.command(
            f"teachback.cli.{path}",
            help=_summary(path) if with_summaries else None,
            show=path in COMMANDS,
            sort_key=position,
            version_flags=(),
        )
    return app


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a script that completes commands and flags in your shell."""
    print(build_app(with_summaries=True).generate_completion(shell=shell))


def _summary(path: str) -> str:
    """From the source, because importing every command takes seconds."""
    module, name = path.split(":")
    source = Path(__file__).parent.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    functions = {x.name: x for x in ast.parse(source).body if isinstance(x, ast.FunctionDef)}
    return (ast.get_docstring(functions[name]) or "").partition("\n")[0]


def _marked(words: Sequence[str]) -> list[str]:
    """So that neither fairseq's flags nor a value such as "-20% text" are taken for our flags."""
    if len(words) > 2 and words[0] == "fairseq":
        return [*words[:2], "--", *words[2:]]
    marked = list(words[:1])
    for word in words[1:]:
        if re.match(r"-[^=]* ", word) and re.fullmatch(r"--[\w-]+", marked[-1]):
            word = f"{marked.pop()}={word}"
        marked.append(word)
    return marked


def _convert(kind: Any, tokens: Sequence[Token]) -> Any:
    """Cyclopts would round 1.5 to a whole number."""
    if kind is int and not re.fullmatch(r"-?\d+", tokens[0].value):
        raise ValueError("expected a whole number")
    return convert(kind, tokens)


def _commands() -> tuple[str, ...]:
    return _COMMANDS_OF_SMALL if _is_small() else COMMANDS + _UNLISTED


def _is_small() -> bool:
    return any(distributions(name=_SMALL)) and not any(distributions(name="teachback"))
