"""teachback compile"""

from pathlib import Path

from teachback.cli.console import Console
from teachback.cli.trials import open_one_trial
from teachback.errors import UserError, needing_extra
from teachback.files import write_if_changed


def compile(output: Path, components: Path | None, variant: str, seed: int | None) -> None:
    with needing_extra("kubeflow"):
        from teachback.kubeflow.compile.components import GENERATED, name_of
        from teachback.kubeflow.compile.pipeline import compile_workspace

    console = Console()
    compiled = compile_workspace(*open_one_trial(variant, seed, console), console)
    files = {output: compiled.yaml}
    if components:
        files |= {components / f"{name_of(each)}.yaml": each for each in compiled.components}
    for path in files:
        if path.exists() and not (
            path.is_file() and path.read_bytes().startswith(GENERATED.encode())
        ):
            raise UserError(f"{path} was not written by `teachback compile`; choose another name")
    for path, text in files.items():
        write_if_changed(path, text)
    print(f"Wrote {output}: {compiled.tasks} tasks, {len(compiled.yaml.encode()) / 1000:.0f} kB.")
