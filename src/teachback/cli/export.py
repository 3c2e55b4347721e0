"""teachback export"""

from pathlib import Path

from teachback.cli.new_folder import new_folder
from teachback.config.languages import Direction
from teachback.config.loading import load_config
from teachback.pipeline.recipe import build_graph
from teachback.translation.standalone import CTRANSLATE2_FORMAT, write_standalone


def export(folder: Path, form: str, source: str, target: str, system: str) -> None:
    direction = Direction((source, target))
    found = build_graph(load_config()).find_system(system, direction)
    chosen = CTRANSLATE2_FORMAT
    if form == "fairseq":
        from teachback.fairseq.exporting import FAIRSEQ_FORMAT as chosen  # it imports torch
    with new_folder(folder) as out:
        write_standalone(found, direction, chosen, out)
    print(f"Wrote {system} {direction} to {folder}. Its README.md says how to use it.")
