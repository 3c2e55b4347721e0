"""teachback compile"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.cli.flags import Seed, Variant
from teachback.cli.trials import open_one_trial
from teachback.config.trials import BASE
from teachback.errors import UserError, needing_extra
from teachback.files import write_if_changed
from teachback.kubeflow.versions import CURRENT, parse_version


def compile(
    *,
    output: Annotated[Path, Parameter(alias="-o")] = Path("pipeline.yaml"),
    components: Path | None = None,
    kfp: str | None = None,
    variant: Variant = BASE,
    seed: Seed = None,
) -> None:
    """Write this workspace's pipeline for Kubeflow.

    Args:
        components: write its components too, to this folder
        kfp: the version of the KFP that will run it (default: 2.18)
    """
    with needing_extra("kubeflow"):
        from teachback.kubeflow.compile.components import GENERATED
        from teachback.kubeflow.compile.pipeline import compile_workspace, component_files

    if not (version := parse_version(kfp) if kfp else CURRENT):
        raise UserError(f"--kfp: write a version such as {CURRENT}, not {kfp!r}")
    config, graph = open_one_trial(variant, seed, console := Console())
    if version.retry_warning:
        console.warn(version.retry_warning)
    compiled = compile_workspace(config, graph, version, console)
    files = {output: compiled.spec.as_yaml()}
    if components:
        texts = component_files(config.cluster, compiled.launch)
        files |= {components / f"{name}.yaml": text for name, text in texts.items()}
    for path in files:
        if path.exists() and not (
            path.is_file() and path.read_bytes().startswith(GENERATED.encode())
        ):
            raise UserError(f"{path} was not written by `teachback compile`; choose another name")
    for path, text in files.items():
        write_if_changed(path, text)
    print(f"Wrote {output}: {compiled}.")
