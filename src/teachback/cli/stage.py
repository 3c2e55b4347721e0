"""teachback stage: what each stage of dvc.yaml calls."""

from teachback.cli.console import Console
from teachback.pipeline.graph import CHECK
from teachback.pipeline.runner import run_stage


def stage(name: str) -> None:
    if name == CHECK:
        from teachback.pipeline.check import check  # it imports every kind of stage

        check(Console(name))
    else:
        run_stage(name, Console(name))
