"""teachback fairseq"""

import os

from teachback.cli.console import Console
from teachback.fairseq import installation


def fairseq(tool: str, arguments: list[str]) -> None:
    if tool != "install":
        command = installation.command(tool, arguments)
        os.execv(command[0], command)
    if not installation.is_installed():
        Console().note(f"Compiling fairseq {installation.VERSION}, which takes a minute or two.")
        installation.install()
    print(f"fairseq is in {installation.folder()}")
