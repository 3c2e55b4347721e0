"""Commands for Kubeflow."""

import argparse
from pathlib import Path

from teachback.cli.flags import AddCommand, add_label, add_trial


def add_commands(add: AddCommand) -> None:
    compile_ = add("compile", "write this workspace's pipeline for Kubeflow")
    compile_.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("pipeline.yaml"),
        metavar="FILE",
        help="(default: %(default)s)",
    )
    compile_.add_argument("--components", type=Path, metavar="DIR", help="write its components too")
    add_trial(compile_)

    submit = add("submit", "push this workspace's sources and results, and run it on Kubeflow")
    submit.add_argument("--host", metavar="URL", help="of KFP (default: cluster.host)")
    submit.add_argument("--namespace", help="(default: cluster.namespace)")
    submit.add_argument("--token", help="(default: $TEACHBACK_KFP_TOKEN, which is safer)")
    submit.add_argument("--follow", action="store_true", help="wait for the run to end")
    add_label(submit)
    add_trial(submit)

    pull = add("pull", "bring a Kubeflow run's parameters, lock and outputs here; or list them")
    pull.add_argument("name", nargs="?", metavar="RUN", help="its name, or KFP's id for it")
    pull.add_argument("--force", action="store_true", help="even over local edits")

    task = add("task", None)  # for the containers of a pipeline, so not listed
    for name, kind in (("path", Path), ("uri", str), ("executor_output", Path), ("name", str)):
        task.add_argument(name, type=kind)
    task.add_argument("given", nargs=argparse.REMAINDER)
