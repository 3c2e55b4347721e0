"""The workspace that a task makes for itself. It starts with no data, and has no git."""

import os
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.config.params import PARAMS
from teachback.corpus.sources.on_remote import remotes_named
from teachback.errors import UserError
from teachback.files import write_if_changed
from teachback.kubeflow.messages import Argument
from teachback.kubeflow.remote.store import Remote
from teachback.pipeline.dvc.objects import Store, add_remote
from teachback.pipeline.graph import Graph

_DVC_CONFIG = """\
[core]
    no_scm = true
    analytics = false
    check_update = false
    site_cache_dir = {site}
[cache]
    type = "reflink,hardlink,copy"
"""


@contextmanager
def pod_workspace(params: str) -> Iterator[None]:
    os.environ.setdefault("USER", "teachback")  # DVC asks, and a pod's user may have no name
    with TemporaryDirectory(prefix="workspace-", dir=Path.cwd()) as folder, chdir(folder):
        write_if_changed(Path(".dvc/config"), _DVC_CONFIG.format(site=Path(folder, ".dvc/site")))
        write_if_changed(PARAMS, params)
        yield


def open_remote(url: str, given: Argument) -> Remote:
    if not url:
        raise UserError("give the parameter `remote` the URL of a DVC remote, such as s3://dvc")
    options = options_for(url, given)
    endpoint = os.environ.get("TEACHBACK_S3_ENDPOINT")  # it may have another name in here
    if endpoint and url.startswith("s3://"):
        options["endpointurl"] = endpoint
    return Remote(Store(url, options))


def name_remote(remote: Remote, graph: Graph) -> None:
    """As the sources that are on it do. A task knows it only by its address."""
    for name in remotes_named(graph.sources.values()):
        add_remote(name, remote.store)


def options_for(url: str, given: Argument) -> dict[str, str]:
    """Another remote than the one that was compiled may be of another kind, with other settings."""
    is_same_kind = url.partition(":")[0] == given.remote.partition(":")[0]
    return dict(given.remote_options) if is_same_kind else {}


def cache() -> Store:
    return Store(str(Path(".dvc/cache").resolve()))
