"""Talks to KFP's API: starts a run, and follows it."""

import io
import json
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

import kfp
from kfp_server_api import ApiException
from urllib3.exceptions import HTTPError

from teachback.config.secrets import has_password
from teachback.errors import UserError
from teachback.events import Events

_ENDED = ("SUCCEEDED", "FAILED", "CANCELED", "SKIPPED")
SECONDS_BETWEEN_LOOKS = 10.0
_MOST_FAILED_LOOKS = 30


class Kubeflow:
    def __init__(self, host: str, namespace: str | None, token: str | None) -> None:
        if not host.startswith(("http://", "https://")) or has_password(host):
            raise UserError("write KFP's host like https://kubeflow.example.org/pipeline")
        self._host, self._namespace = host.rstrip("/"), namespace
        with self._explained(), warnings.catch_warnings(action="ignore"):
            # With a namespace it does not try the server, which it would for half a minute.
            self._client = kfp.Client(self._host, namespace="unused", existing_token=token)
            self._client._context_setting["namespace"] = namespace

    def experiment(self, name: str) -> str:
        """Its id. It is created if need be."""
        with self._explained():
            return str(
                self._client.create_experiment(name, namespace=self._namespace).experiment_id
            )

    def start(
        self, spec: str, experiment: str, name: str, account: str, parameters: dict[str, str]
    ) -> str:
        """Returns the run's id."""
        with self._explained(), TemporaryDirectory() as folder:
            (file := Path(folder, "pipeline.yaml")).write_text(spec, encoding="utf-8")
            run = self._client.run_pipeline(
                experiment, name, str(file), parameters, service_account=account
            )
        return str(run.run_id)

    def link(self, run_id: str) -> str:
        return f"{self._host}/#/runs/details/{run_id}"

    def follow(self, run_id: str, events: Events) -> str:
        """Returns its last state. Leaving does not stop it."""
        shown: set[str] = set()
        failed_looks = 0
        while True:
            try:
                with self._explained():
                    run = self._client.get_run(run_id)
                failed_looks = 0
            except UserError:
                if (failed_looks := failed_looks + 1) == _MOST_FAILED_LOOKS:
                    raise
            else:
                tasks = run.run_details.task_details or [] if run.run_details else []
                lines = [
                    f"{x.display_name}: {x.state}"
                    for x in tasks
                    if x.state and not x.display_name.endswith("-driver")
                ]
                for line in [f"the run: {run.state}", *lines]:
                    if line not in shown:
                        shown.add(line)
                        events.note(line)
                if run.state in _ENDED:
                    return str(run.state)
            time.sleep(SECONDS_BETWEEN_LOOKS)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with redirect_stdout(io.StringIO()):  # it prints links of its own
                yield
        except ApiException as error:
            reason = error.reason
            with suppress(ValueError, TypeError, KeyError):
                reason = json.loads(error.body)["message"]
            is_denied = error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
            remedy = "check the token and the namespace" if is_denied else "check the host"
            raise UserError(
                f"KFP at {self._host} answered {error.status}: {reason}; {remedy}"
            ) from None
        except HTTPError as error:
            raise UserError(
                f"cannot reach KFP at {self._host}: {getattr(error, 'reason', error)}"
            ) from None
