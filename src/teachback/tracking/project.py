"""One project's corner of an MLflow store."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from traceback import walk_tb
from typing import Any, Literal, TypeVar

from mlflow import MlflowClient
from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.entities.paged_list import PagedList

from teachback.config.secrets import without_secrets
from teachback.errors import UserError
from teachback.pipeline.workspace.files import keep_mlflow_private
from teachback.pipeline.workspace.machine import in_turn
from teachback.tracking import local_store, tags
from teachback.tracking.local_database import prepare_database

T = TypeVar("T")
Experiment = Literal["runs", "scores", "KD sweep"]

_FORMAT = 1
_KIND_WITH_RUNS = "custom_model_development"  # or the UI opens on traces
# By default MLflow tries a dead server for four minutes.
_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
_LONGEST_REASON = 300


class TrackingError(UserError):
    pass


class Project:
    def __init__(self, name: str, uri: str | None = None) -> None:
        """The store at `uri` is opened as it is. The usual one is first made ready for use."""
        for variable, value in _IMPATIENT.items():
            os.environ.setdefault(variable, value)
        logging.getLogger("mlflow").setLevel(logging.ERROR)
        os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
        os.environ["MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR"] = "false"
        self.name, self.uri = name, uri or local_store.tracking_uri()
        self._experiments: dict[Experiment, str] = {}
        with nullcontext() if uri else in_turn("mlflow"):
            if local_store.is_local() and not uri:
                prepare_database(local_store.database(), _warn)
                local_store.follow_workspace()
                keep_mlflow_private()
            self.client = MlflowClient(self.uri)

    def experiment(self, which: Experiment) -> str:
        """Its id. It is created if need be."""
        if which not in self._experiments:
            self._experiments[which] = self._find_or_create(f"{self.name} {which}", which)
        return self._experiments[which]

    def has(self, which: Experiment) -> bool:
        found = self.client.get_experiment_by_name(f"{self.name} {which}")
        return bool(found and found.lifecycle_stage == "active")

    def runs(self, which: Experiment, having: dict[str, str] | None = None) -> list[Run]:
        """Those with these tags. Deleted ones too, so that they are not made again."""
        query = " and ".join(f"tags.`{key}` = '{value}'" for key, value in (having or {}).items())
        return every_page(
            self.client.search_runs, [self.experiment(which)], query, run_view_type=ViewType.ALL
        )

    def _find_or_create(self, name: str, which: Experiment) -> str:
        if not (found := self.client.get_experiment_by_name(name)):
            folder = f"{local_store.artifact_root()}/{self.name}-{which.split()[-1]}"
            own_tags = {tags.FORMAT: str(_FORMAT), "mlflow.experimentKind": _KIND_WITH_RUNS}
            try:
                return self.client.create_experiment(
                    name, folder if local_store.is_local() else None, own_tags
                )
            except MlflowException:
                if not (found := self.client.get_experiment_by_name(name)):  # another pod's doing
                    raise
        if int(found.tags.get(tags.FORMAT, _FORMAT)) > _FORMAT:
            raise TrackingError(
                f"a later teachback wrote the experiment {name!r}; upgrade this one"
            )
        if found.lifecycle_stage != "active":  # its name stays taken
            self._reopen(found.experiment_id, name)
        return str(found.experiment_id)

    def _reopen(self, experiment_id: str, name: str) -> None:
        """MLflow restores all its runs with it, even those that were deleted one by one before."""
        runs = every_page(self.client.search_runs, [experiment_id], run_view_type=ViewType.ALL)
        self.client.restore_experiment(experiment_id)
        for run in runs:
            self.client.delete_run(run.info.run_id)
        _warn(
            f"the experiment {name!r} was deleted. It takes new runs again, and its {len(runs)} "
            "earlier runs stay deleted; MLflow's UI can restore them"
        )


def _warn(message: str) -> None:
    """Of the store itself, whichever command or thread opened it."""
    print(f"warning: {message}", file=sys.stderr, flush=True)


@contextmanager
def open_project(name: str) -> Iterator[Project]:
    with failures_explained():
        yield Project(name)


@contextmanager
def failures_explained() -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # each store and each kind of artifact has errors of its own
        modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__))
        if not any(name.startswith("mlflow.") for name in modules):
            raise
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
        reason = str(cause if isinstance(cause, OSError) else error).strip().partition("\n")[0]
        message = f"MLflow at {local_store.tracking_uri()} failed: {reason[:_LONGEST_REASON]}"
        raise TrackingError(without_secrets(message)) from error


def every_page(search: Callable[..., PagedList[T]], *arguments: Any, **options: Any) -> list[T]:
    found = list(page := search(*arguments, **options))
    while page.token:
        found += (page := search(*arguments, **options, page_token=page.token))
    return found
