"""teachback task: what each of a Kubeflow pipeline's containers calls."""

import os

from teachback.cli.console import Console
from teachback.kubeflow.messages import HAND_OVER, NODE, TAKE_OVER
from teachback.kubeflow.secrets import adopt_secrets
from teachback.kubeflow.tasks.executor import Executor
from teachback.kubeflow.tasks.probes import PROBES, probe_task
from teachback.kubeflow.tasks.relay_tasks import hand_over_task, take_over_task
from teachback.pipeline.graph import CHECK, PUBLISH


def task(component: str, executor_input: str, /) -> None:
    adopt_secrets(os.environ)
    if component == NODE:  # which Kubeflow Trainer starts, and not KFP
        from teachback.cli.running.stage import stage
        from teachback.kubeflow.tasks.stage_task import node_task

        node_task(executor_input, stage, Console())
        return
    executor = Executor(executor_input)
    if component == HAND_OVER:
        hand_over_task(executor, Console(HAND_OVER))
    elif component == TAKE_OVER:
        take_over_task(executor)
    elif component == CHECK:
        from teachback.kubeflow.tasks.check_task import check_task

        check_task(executor, Console(CHECK))
    elif component == PUBLISH:
        from teachback.kubeflow.tasks.publish_task import publish_task

        publish_task(executor, Console(PUBLISH))
    elif component in PROBES:
        probe_task(component, executor, Console(component))
    else:
        from teachback.cli.running.stage import stage
        from teachback.kubeflow.tasks.stage_task import stage_task

        stage_task(component, executor, stage, Console())
