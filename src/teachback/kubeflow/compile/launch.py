"""What a compiled pipeline carries of the workspace, and the remotes that it can use."""

from collections.abc import Collection

from teachback.config.params import PARAMS
from teachback.config.schema import Config
from teachback.config.secrets import VARIABLE, has_password
from teachback.config.sources import ON_REMOTE
from teachback.corpus.sources.on_remote import remotes_named
from teachback.errors import UserError
from teachback.events import Events
from teachback.kubeflow.messages import Launch
from teachback.kubeflow.resources import uses_nodes
from teachback.pipeline.dvc.dvc_yaml import render_dvc_yaml
from teachback.pipeline.dvc.lock import Entry, Lock
from teachback.pipeline.dvc.objects import Store, default_remote, named_remote
from teachback.pipeline.fingerprint import short_hash
from teachback.pipeline.graph import Graph
from teachback.pipeline.workspace.kept import read_kept
from teachback.pipeline.workspace.origins import take_inventory
from teachback.pipeline.workspace.pins import PINS


def make_launch(
    config: Config, graph: Graph, found: Collection[str], is_scheduled: bool, events: Events
) -> Launch:
    params, lock, own = PARAMS.read_text(encoding="utf-8"), Lock(), own_sources(graph)
    hashes = take_inventory(graph, lock, events).hashes
    if has_password(params):  # the inventory has refused any in a value
        raise UserError(
            f"a comment in {PARAMS} has a URL with a password or token, and anyone who sees the "
            "run would see it; delete it"
        )
    listed = {key for keys in config.cluster.secrets.values() for key in keys}
    if missing := sorted(set(source_variables(graph)) - listed):
        raise UserError(
            f"a source's URL needs {', '.join(missing)}, which pods would not have; put it in a "
            "Kubernetes Secret, and list it under that Secret's name in cluster.secrets"
        )
    if config.engine == "fairseq" and uses_nodes(graph, config.cluster):
        raise UserError("`engine: fairseq` trains on one node; take `nodes` out of cluster.pods")
    for name in remotes_named(graph.sources.values()):
        if not (store := named_remote(name)) or store != default_remote():
            raise UserError(
                f"a source is on the DVC remote {name}, but pods reach only the default one; "
                f"move the file there, or run `dvc remote default {name}`"
            )
    locked = set(map(lock.fingerprint, graph.stages))
    remote = remote_for_pods()
    return Launch(
        params=params,
        pins=PINS.read_text(encoding="utf-8") if PINS.exists() else "",
        trial=graph.trial,
        project=config.tracking.project_name,
        shape=short_hash(render_dvc_yaml(graph)),
        remote=remote.url,
        remote_options=remote.options,
        kept={new: old for new, old in read_kept().items() if old in locked},
        sources={name: str(hashes[name]) for name in own},
        carried=carried_entries(graph, lock),
        found=list(found),
        is_scheduled=is_scheduled,
    )


def own_sources(graph: Graph) -> list[str]:
    """The stages that copy the user's own files, which no pod can see."""
    folders = (folder for folder, location in graph.sources.items() if not location.is_url)
    return list(dict.fromkeys(graph.producer(folder).name for folder in folders))


def carried_entries(graph: Graph, lock: Lock) -> dict[str, Entry]:
    frozen = [name for name, stage in graph.stages.items() if stage.job.frozen_outputs]
    return {name: lock.stages[name] for name in own_sources(graph) + frozen if name in lock.stages}


def source_variables(graph: Graph) -> list[str]:
    """The environment variables that hold the passwords and tokens of URLs."""
    urls = (location.path for location in graph.sources.values() if location.is_url)
    return sorted({name for url in urls for name in VARIABLE.findall(url)})


def remote_for_pods() -> Store:
    """With no credentials. If there is no remote, whoever starts a run names one."""
    if not (store := default_remote()):
        return Store("")
    problems = {
        "is a folder on this machine; use one such as s3://": store.is_local,
        "names a remote that DVC cannot resolve; see `dvc remote list`": (
            store.url.startswith(ON_REMOTE)
        ),
        "is version_aware, so it keeps no file by its hash; add a remote that is not": (
            store.is_version_aware
        ),
    }
    for problem in filter(problems.get, problems):
        raise UserError(f"pods cannot use the DVC remote {store.shareable().url}: it {problem}")
    return store.shareable()
