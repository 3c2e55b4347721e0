"""teachback export"""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.cli.flags import EITHER, FROM, TO, Seed, SystemFlags, TableRow, Variant
from teachback.cli.systems.system_choice import choose_systems, system_folder
from teachback.config.languages import Direction
from teachback.config.trials import BASE
from teachback.corpus.training_text import TRAINING_TEXT
from teachback.errors import UserError, needing_extra
from teachback.evaluation.usability import unusable_verdicts
from teachback.files import new_folder
from teachback.history.archive import Archive
from teachback.history.exporting import ChosenSystem, write_package
from teachback.history.model_card import licence
from teachback.stages.record import gather_scores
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
    force: bool = False,
) -> None:
    """Write a system as a folder that needs no workspace.

    Args:
        format: teachback's own has a model card and every direction
        model: a registered version, such as models:/NAME@champion
        force: even if it is unusable on dev
    """
    choice = SystemFlags(system, variant, seed, model, source, target)
    if format == "teachback":
        _for_teachback(choice, folder, force)
    else:
        _for_another_tool(choice, format, folder, force)


def _for_teachback(choice: SystemFlags, folder: Path, force: bool) -> None:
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


def _for_another_tool(choice: SystemFlags, form: str, folder: Path, force: bool) -> None:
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
    scores = gather_scores(chosen.run.records(archive.objects).values())
    verdicts = " ".join(unusable_verdicts(scores, chosen.name, map(str, directions)))
    if verdicts and not force:
        raise UserError(
            f"{verdicts} Train for longer or on more text, choose other directions with "
            "--from and --to, or add --force to export it all the same"
        )
    if verdicts:
        Console().warn(verdicts)
