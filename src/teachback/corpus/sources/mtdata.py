"""A corpus by its name in mtdata's index: `mtdata:GROUP-NAME-VERSION-LANGUAGE[-LANGUAGE]`.

We run mtdata's command, so it can have an environment of its own. Importing it would reconfigure
logging, and hold its whole index in memory.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryFile

from teachback.config.secrets import without_secrets
from teachback.errors import UserError

MTDATA = "mtdata:"

_ADDRESS = re.compile(r"mtdata:(?P<id>\w[^-/\s]*(-[^-/\s]+){2}-(?P<languages>\w+(-\w+)?))")
_LOOK_UP = "`mtdata list -l eng-hau` lists the names for a pair"


def fetch_mtdata(address: str, folder: Path) -> Path:
    """Bitext is written as JSON lines, so that its sides keep their languages and their quotes."""
    if not (found := _ADDRESS.fullmatch(address)):
        raise UserError(f"write {address} like mtdata:Statmt-khamenei-wmt21-hau-eng; {_LOOK_UP}")
    if not shutil.which("mtdata"):
        raise UserError(f"{address} needs the command mtdata; install it: pipx install mtdata")
    languages = found["languages"].split("-")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{found['id']}.{'jsonl' if len(languages) > 1 else 'txt'}"
    command, environment = ["mtdata", "echo", found["id"]], os.environ | {"PYTHONUTF8": "1"}
    with TemporaryFile() as log, path.open("w", encoding="utf-8", newline="\n") as out:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment) as echo:
            for line in echo.stdout or ():
                sides = line.decode().removesuffix("\n").split("\t")
                row = json.dumps(dict(zip(languages, sides, strict=False)), ensure_ascii=False)
                print(row if len(languages) > 1 else sides[0], file=out)
        if echo.returncode:
            log.seek(0)
            cause = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise UserError(
                f"mtdata could not fetch {found['id']} ({without_secrets(cause)}); {_LOOK_UP}"
            )
    return path
