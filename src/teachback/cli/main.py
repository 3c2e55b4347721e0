"""The command line. A command's module is imported only when it runs, so that help is instant."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from keyword import iskeyword
from typing import NoReturn

from teachback.cli.arguments import build_parser
from teachback.config.secrets import without_passwords
from teachback.errors import UserError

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
    arguments = vars(build_parser().parse_args(argv))
    package, name = arguments.pop("package"), arguments.pop("command")
    command = f"{name}_" if iskeyword(name) else name
    try:
        status = getattr(import_module(f"{package}.{command}"), command)(**arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `teachback translate | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError) as error:
        print(f"error: {without_passwords(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return int(status or 0)
