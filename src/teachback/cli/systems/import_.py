"""teachback import"""

import json
from pathlib import Path

from teachback.cli.new_folder import new_folder
from teachback.config.languages import Direction
from teachback.errors import UserError


def import_(
    checkpoint: Path,
    folder: Path,
    source: str,
    target: str,
    sentencepiece: list[Path],
    dictionaries: list[Path] | None,
    tags: list[str],
    unpickle: bool,
) -> None:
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
    from teachback.fairseq.importing import SideFiles, import_checkpoint

    beside = [dictionary_file(checkpoint.parent, each) for each in direction.languages]
    if not checkpoint.is_file():
        raise UserError(f"{checkpoint} is not a file; name a fairseq checkpoint")
    source_side, target_side = map(
        SideFiles,
        _both("--dictionary", dictionaries or beside),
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


def _both(flag: str, paths: list[Path]) -> tuple[Path, Path]:
    if len(paths) > 2:
        raise UserError(f"{flag} takes one file for both languages, or one for each")
    if missing := [path for path in paths if not path.is_file()]:
        raise UserError(f"{missing[0]} is not a file; name the right one in {flag}")
    return paths[0], paths[-1]
