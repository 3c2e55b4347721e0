"""teachback pull"""

from teachback.cli.results.publish import publish_after_run
from teachback.config.loading import load_config
from teachback.evaluation.tables import aligned
from teachback.kubeflow.client.pulling import pull_result
from teachback.kubeflow.remote.results import Results
from teachback.kubeflow.remote.store import workspace_remote
from teachback.pipeline import layout


def pull(name: str | None, force: bool) -> None:
    results = Results(remote := workspace_remote(), load_config().tracking.project_name)
    if not name:
        rows = [
            [x.name, f"{x.date.astimezone():%Y-%m-%d %H:%M}", x.run, x.label]
            for x in results.every()
        ]
        print(aligned([["name", "ended", "run", "label"], *rows], left=4))
        return
    pull_result(results.find(name), results, remote, force)
    publish_after_run(load_config().tracking)
    print("\n" + layout.SUMMARY.read_text(encoding="utf-8"), end="")
