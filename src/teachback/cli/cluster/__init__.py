"""Commands for Kubeflow."""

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
    compile_.add_argument(
        "--kfp", metavar="VERSION", help="of the KFP that will run it (default: 2.18)"
    )
    add_trial(compile_)

    submit = add("submit", "push this workspace's sources and results, and run it on Kubeflow")
    submit.add_argument("--host", metavar="URL", help="of KFP (default: cluster.host)")
    submit.add_argument("--namespace", help="(default: cluster.namespace)")
    submit.add_argument("--token", help="(default: $TEACHBACK_KFP_TOKEN, which is safer)")
    submit.add_argument("--follow", action="store_true", help="wait for the run to end")
    submit.add_argument(
        "--check",
        action="store_true",
        help="only try the image, Secrets, remote, MLflow and GPUs from inside pods",
    )
    submit.add_argument("--schedule", metavar="CRON")
    add_label(submit)
    add_trial(submit)

    pull = add("pull", "bring a Kubeflow run's parameters, lock and outputs here; or list them")
    pull.add_argument("name", nargs="?", metavar="RUN", help="its name, or KFP's id for it")
    pull.add_argument("--force", action="store_true", help="even over local edits")

    task = add("task", None)  # for the containers of a pipeline, so not listed
    task.add_argument("component")
    task.add_argument("executor_input")
