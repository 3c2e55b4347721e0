"""teachback preflight"""

from typing import Literal

from teachback.cli.console import Console
from teachback.config.loading import load_config
from teachback.pipeline.dvc.dvc_yaml import planned_trial
from teachback.pipeline.workspace.preflight import run_preflight


def preflight(device: Literal["cpu", "cuda"] | None) -> None:
    config = load_config(trial=planned_trial())
    if device:
        runtime = config.runtime.model_copy(update={"device": device})
        config = config.model_copy(update={"runtime": runtime})
    run_preflight(config, Console("preflight"))
