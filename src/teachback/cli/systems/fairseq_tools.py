"""teachback import and fairseq: fairseq's models, and its own commands."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.cli.flags import FROM, SEVERAL, TO
from teachback.config.languages import Direction
from teachback.errors import UserError
from teachback.fairseq import installation
from teachback.files import new_folder

_Tool = Literal["install", "preprocess", "train", "generate", "interactive", "validate"]


def import_(
    checkpoint: Path,
    folder: Annotated[Path, Parameter("DIR")],
    /,
    *,
    source: Annotated[str, FROM],
    target: Annotated[str, TO],
    sentencepiece: Annotated[Sequence[Path], SEVERAL],
    dictionary: Annotated[Sequence[Path], SEVERAL] = (),
    tags: Annotated[Sequence[str], Parameter("--tag", metavar="PIECE")] = (),
    unpickle: bool = False,
) -> None:
    """Make a system of a fairseq Transformer, to compare or to start from.

    Args:
        sentencepiece: one model, or one for each language
        dictionary: one, or one for each language (default: dict.LANG.txt beside the checkpoint)
        tags: put this before every source sentence
        unpickle: agree to read a pickle
    """
    if not unpickle:
        raise UserError(
            f"{checkpoint} is a pickle, as every fairseq checkpoint is; add --unpickle to read it. "
            "Only its tensors and plain values are built"
        )
    try:
        direction = Direction.parse(f"{source}-{target}")
    except ValueError as error:
        raise UserError(f"--from and --to: {error}") from None
    from teachback.fairseq.dataset import dictionary_file
    from teachback.fairseq.imported_system import SideFiles, import_checkpoint

    beside = [dictionary_file(checkpoint.parent, each) for each in direction.languages]
    if not checkpoint.is_file():
        raise UserError(f"{checkpoint} is not a file; name a fairseq checkpoint")
    source_side, target_side = map(
        SideFiles,
        _both("--dictionary", dictionary or beside),
        _both("--sentencepiece", sentencepiece),
    )
    with new_folder(folder) as out:
        manifest = import_checkpoint(checkpoint, direction, source_side, target_side, tags, out)
    shape = ", ".join(f"{key}: {value}" for key, value in manifest.architecture)
    print(
        f"Wrote {folder}. To score it beside the other systems, add to params.yaml:\n\n"
        f"  imported:\n    fairseq: {{{direction}: {json.dumps(str(folder.absolute()))}}}\n\n"
        "To start from it too, put this under `baseline` or `multilingual`:\n\n"
        f"  init: fairseq\n  model: {{{shape}}}"
    )


def fairseq(
    tool: Annotated[_Tool, Parameter("tool")], /, *arguments: Annotated[str, Parameter("arguments")]
) -> None:
    """Install the official fairseq, or run one of its commands.

    Args:
        arguments: for that command
    """
    if tool != "install":
        command = installation.command(tool, arguments)
        os.execv(command[0], command)
    if not installation.is_installed():
        Console().note(f"Compiling fairseq {installation.VERSION}, which takes a minute or two.")
        installation.install()
    print(f"fairseq is in {installation.folder()}")


def _both(flag: str, paths: Sequence[Path]) -> tuple[Path, Path]:
    if len(paths) > 2:
        raise UserError(f"{flag} takes one file for both languages, or one for each")
    if missing := [path for path in paths if not path.is_file()]:
        raise UserError(f"{missing[0]} is not a file; name the right one in {flag}")
    return paths[0], paths[-1]
