"""teachback export"""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from teachback.cli.console import Console
from teachback.cli.new_folder import new_folder
from teachback.cli.systems.choosing import Choice, choose_systems, system_folder
from teachback.config.languages import Direction
from teachback.corpus.training_text import TRAINING_TEXT
from teachback.errors import UserError, needing_extra
from teachback.history.archive import Archive
from teachback.history.champions import objections_today
from teachback.history.exporting import ChosenSystem, write_package
from teachback.history.model_card import licence
from teachback.translation.standalone import CTRANSLATE2_FORMAT, write_standalone


def export(folder: Path, form: str, force: bool, **choice: Any) -> None:
    if form == "teachback":
        _for_teachback(Choice(**choice), folder, force)
    else:
        _for_another_tool(Choice(**choice), form, folder, force)


def _for_teachback(choice: Choice, folder: Path, force: bool) -> None:
    parts = choose_systems(choice, archive := Archive())
    described = " and ".join(part.describe(part.models) for part in parts)
    if any(part.decoding != parts[0].decoding for part in parts):
        raise UserError(f"{described} decode differently; export each with --from and --to")
    for part in parts:
        _require_usable(part, part.models, archive, force)
    with new_folder(folder) as out:
        write_package(parts, archive, out)
    target = next(iter(parts[0].models)).target
    command = ["teachback", "translate", "--model", str(folder), "--to", target]
    print(f"Wrote {described} to {folder}.")
    print(f"Its README.md is the model card. Try: {shlex.join(command)}")


def _for_another_tool(choice: Choice, form: str, folder: Path, force: bool) -> None:
    writer = CTRANSLATE2_FORMAT
    if form == "fairseq":
        from teachback.fairseq.exporting import FAIRSEQ_FORMAT as writer  # it imports torch
    elif form == "transformers":
        with needing_extra("pretrained"):
            from teachback.pretrained.exporting import TRANSFORMERS_FORMAT as writer
    with system_folder(choice, archive := Archive(), leave_out=(TRAINING_TEXT,)) as found:
        name = f"{choice.system} {found.direction}"
        if found.chosen:
            name = found.chosen.describe([found.direction])
            _require_usable(found.chosen, [found.direction], archive, force)
        with new_folder(folder) as out:
            write_standalone(found.path, found.direction, writer, out, found.decoding)
            if found.chosen:
                with (out / "README.md").open("a", encoding="utf-8") as page:
                    page.write(f"\n{licence(found.chosen.ancestry(archive), archive)}\n")
    print(f"Wrote {name} to {folder}. Its README.md says how to use it.")


def _require_usable(
    chosen: ChosenSystem, directions: Iterable[Direction], archive: Archive, force: bool
) -> None:
    verdicts = " ".join(objections_today(chosen.run, chosen.name, directions, archive))
    if verdicts and not force:
        raise UserError(
            f"{verdicts} Train for longer or on more text, choose other directions with "
            "--from and --to, or add --force to export it all the same"
        )
    if verdicts:
        Console().warn(verdicts)
