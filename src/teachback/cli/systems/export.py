"""teachback export"""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.cli.flags import EITHER, FROM, TO, MemoryFiles, Seed, SystemFlags, TableRow, Variant
from teachback.cli.systems.system_choice import choose_systems, system_folder
from teachback.config.languages import Direction
from teachback.config.trials import BASE
from teachback.corpus.readers.approved import read_memories
from teachback.corpus.training_text import TRAINING_TEXT
from teachback.errors import UserError, needing_extra
from teachback.files import new_folder
from teachback.history.archive import Archive
from teachback.history.champions import objections_today
from teachback.history.export import ChosenSystem, write_package
from teachback.history.model_card import licence
from teachback.translation.standalone import CTRANSLATE2_FORMAT, write_standalone


def export(
    folder: Annotated[Path, Parameter("DIR")],
    /,
    *,
    format: Literal["teachback", "fairseq", "ctranslate2", "transformers"] = "teachback",
    source: Annotated[str | None, FROM] = None,
    target: Annotated[str | None, TO] = None,
    system: Annotated[TableRow, EITHER] = "final",
    model: Annotated[str | None, EITHER, Parameter(metavar="URI")] = None,
    variant: Variant = BASE,
    seed: Seed = None,
    memory: MemoryFiles = None,
    force: bool = False,
) -> None:
    """Write a system as a folder that needs no workspace.

    Args:
        format: teachback's own has a model card and every direction
        model: a registered version, such as models:/NAME@champion
        memory: a translation memory to ship, whose text anyone with the export can read
        force: even if it is unusable on dev
    """
    choice = SystemFlags(system, variant, seed, model, source, target)
    if format == "teachback":
        _for_teachback(choice, folder, memory or [], force)
    elif memory:
        raise UserError(f"only teachback uses a memory; leave out --memory, or --format {format}")
    else:
        _for_another_tool(choice, format, folder, force)


def _for_teachback(choice: SystemFlags, folder: Path, memory: list[Path], force: bool) -> None:
    parts = choose_systems(choice, archive := Archive())
    described = " and ".join(part.describe(part.models) for part in parts)
    if any(part.decoding != parts[0].decoding for part in parts):
        raise UserError(f"{described} decode differently; export each with --from and --to")
    for part in parts:
        _require_usable(part, part.models, archive, force)
    approved = read_memories(memory, [x for part in parts for x in part.models], Console().warn)
    with new_folder(folder) as out:
        write_package(parts, archive, out, approved)
    target = next(iter(parts[0].models)).target
    command = ["teachback", "translate", "--model", str(folder), "--to", target]
    print(f"Wrote {described} to {folder}.")
    print(f"Its README.md is the model card. Try: {shlex.join(command)}")


def _for_another_tool(choice: SystemFlags, form: str, folder: Path, force: bool) -> None:
    writer = CTRANSLATE2_FORMAT
    if form == "fairseq":
        from teachback.fairseq.export import FAIRSEQ_FORMAT as writer  # it imports torch
    elif form == "transformers":
        with needing_extra("pretrained"):
            from teachback.pretrained.export import TRANSFORMERS_FORMAT as writer
    with system_folder(choice, archive := Archive(), leave_out=(TRAINING_TEXT,)) as found:
        name = f"{choice.system} {found.direction}"
        if found.chosen:
            name = found.chosen.describe([found.direction])
            _require_usable(found.chosen, [found.direction], archive, force)
        with new_folder(folder) as out:
            write_standalone(found.path, found.direction, writer, out, found.decoding)
            if found.chosen:
                with (out / "README.md").open("a", encoding="utf-8") as page:
                    page.write(f"\n{licence(found.chosen.ancestry(archive))}\n")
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
