"""teachback export"""

import shlex
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.cli.new_folder import new_folder
from teachback.cli.trials import planned_graph
from teachback.config.languages import Direction, choose_direction, matching_directions
from teachback.errors import UserError
from teachback.history.archive import Archive
from teachback.history.exporting import ChosenSystem, write_package
from teachback.translation.standalone import CTRANSLATE2_FORMAT, write_standalone


def export(
    folder: Path, form: str, source: str | None, target: str | None, system: str, model: str | None
) -> None:
    if form == "teachback":
        archive = Archive()
        chosen = _registered(model, archive) if model else _current(system, archive)
        directions = matching_directions(chosen.models, source, target)
        chosen = replace(chosen, models={each: chosen.models[each] for each in directions})
        with new_folder(folder) as out:
            write_package(chosen, archive, out)
        command = ["teachback", "translate", "--model", str(folder), "--to", directions[0].target]
        listed = ", ".join(map(str, directions))
        print(f"Wrote {chosen.name} {listed} of run {chosen.run.id} to {folder}.")
        print(f"Its README.md is the model card. Try: {shlex.join(command)}")
    elif model:
        chosen = _registered(model, archive := Archive())
        direction = choose_direction(chosen.models, source, target)
        with TemporaryDirectory() as copy:
            archive.objects.copy(chosen.models[direction].md5, Path(copy))
            _for_another_tool(model, Path(copy), direction, form, folder)
    else:
        direction, found = planned_graph()[1].find_system(system, source, target)
        _for_another_tool(system, found, direction, form, folder)


def _current(system: str, archive: Archive) -> ChosenSystem:
    """From DVC's cache, so that the card describes the very bytes that are shipped."""
    run = archive.find()
    made = {each.path: each for step in run.steps.values() for each in step.products}
    wanted = run.graph.system(system)
    if not (models := {x: made[path] for x, path in wanted.items() if path in made}):
        raise UserError(f"this run has not got as far as {system}; go on with `teachback run`")
    return ChosenSystem(system, run, models, run.config.decoding)


def _registered(uri: str, archive: Archive) -> ChosenSystem:
    from teachback.tracking import tags
    from teachback.tracking.registry.models import pointer_of
    from teachback.tracking.registry.versions import find_version

    version = find_version(uri)
    run, stage = archive.find(version.tags[tags.RUN]), version.tags[tags.STAGE]
    model = next(x for x in run.steps[stage].products if x.md5 == version.tags[tags.MD5])
    for name, system in run.graph.systems.items():
        if directions := [direction for direction, path in system.items() if path == model.path]:
            return ChosenSystem(
                name, run, dict.fromkeys(directions, model), pointer_of(version).decoding
            )
    # One student of a sweep, which has no row of its own.
    direction = Direction.parse(run.steps[stage].record(archive.objects).values["direction"])
    return ChosenSystem(stage, run, {direction: model}, pointer_of(version).decoding)


def _for_another_tool(name: str, system: Path, direction: Direction, form: str, out: Path) -> None:
    chosen = CTRANSLATE2_FORMAT
    if form == "fairseq":
        from teachback.fairseq.exporting import FAIRSEQ_FORMAT as chosen  # it imports torch
    with new_folder(out) as partial:
        write_standalone(system, direction, chosen, partial)
    print(f"Wrote {name} {direction} to {out}. Its README.md says how to use it.")
