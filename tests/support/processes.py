"""Runs stages in processes of their own, which a test may then kill."""

import os
import subprocess
import sys
import time

import psutil

from teachback.pipeline import layout

# Sends itself a signal in the nth call of a function: before it, after it, or after it and with
# the file that it wrote cut in half, as if it had died while writing.
_DOOMED = """
import os, pkgutil, signal, sys
from pathlib import Path
from teachback.cli.main import main

stage, target, nth, moment, name = sys.argv[1:]
owner, _, attribute = target.rpartition(".")
owner, calls = pkgutil.resolve_name(owner), []
real = getattr(owner, attribute)

def doomed(*arguments, **options):
    calls.append(None)
    if len(calls) != int(nth):
        return real(*arguments, **options)
    if moment == "before":
        os.kill(os.getpid(), getattr(signal, name))
    result = real(*arguments, **options)
    if moment == "halfway":
        (path,) = (each for each in arguments if isinstance(each, Path))
        os.truncate(path, path.stat().st_size // 2)
    if moment != "before":
        os.kill(os.getpid(), getattr(signal, name))
    return result

setattr(owner, attribute, doomed)
sys.exit(main(["stage", stage]))
"""


def run_doomed(folder, stage, target, nth, moment="before", signal="SIGKILL"):
    command = [sys.executable, "-c", _DOOMED, stage, target, str(nth), moment, signal]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


def start(folder, *arguments):
    command = [sys.executable, "-m", "teachback", *arguments]
    return psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def wait_for_saved(folder, name):
    """At this depth alone: a file that is still being written has the same name, one level down."""
    (path,) = wait_until(lambda: list((folder / layout.RESUME).glob(f"*/*/{name}")))
    return path


def have_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))


def write_variable(variable, folder, name):
    """Work for another process, which can import this module but no test's."""
    (folder / name).write_text(os.environ[variable])
