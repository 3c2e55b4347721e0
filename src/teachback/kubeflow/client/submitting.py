"""Talks to KFP's API."""

import io
import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

import kfp
import requests
from kfp_server_api import ApiException
from urllib3.exceptions import HTTPError

from teachback.config.secrets import has_password
from teachback.errors import UserError
from teachback.events import Events
from teachback.kubeflow.versions import OLDEST, Version, parse_version

SUCCEEDED, FAILED = "SUCCEEDED", "FAILED"
_SECONDS_FOR_AN_ANSWER = 30


@dataclass(frozen=True)
class RunState:
    state: str
    nodes: dict[str, str]  # the state of each of Argo's, by its name

    @property
    def has_ended(self) -> bool:
        return self.state in (SUCCEEDED, FAILED, "CANCELED", "SKIPPED")


class Kubeflow:
    def __init__(self, host: str, namespace: str | None, token: str | None) -> None:
        if not host.startswith(("http://", "https://")) or has_password(host):
            raise UserError("write KFP's host like https://kubeflow.example.org/pipeline")
        self._host, self._namespace = host.rstrip("/"), namespace
        # The SDK reads neither variable.
        authority = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE")
        with self._explained(), warnings.catch_warnings(action="ignore"):
            self._tag = self._ask_for_tag(token, authority)
            self._client = kfp.Client(
                self._host, namespace=namespace or "", existing_token=token, ssl_ca_cert=authority
            )

    def version(self, events: Events) -> Version:
        if not (version := parse_version(self._tag)):
            events.warn(f"KFP gives its version as {self._tag!r}, so it is taken for {OLDEST}")
            version = OLDEST
        if version.retry_warning:
            events.warn(version.retry_warning)
        return version

    def experiment(self, name: str) -> str:
        """Its id. It is created if need be."""
        with self._explained():
            return str(
                self._client.create_experiment(name, namespace=self._namespace).experiment_id
            )

    def start(
        self, spec: str, experiment: str, name: str, account: str | None, parameters: dict[str, str]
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

    def look(self, run_id: str) -> RunState:
        with self._explained():
            run = self._client.get_run(run_id)
        nodes = run.run_details.task_details or [] if run.run_details else []
        return RunState(str(run.state or "PENDING"), {x.display_name: x.state for x in nodes})

    def stop(self, run_id: str) -> None:
        with self._explained():
            self._client.terminate_run(run_id)

    def _ask_for_tag(self, token: str | None, authority: str | None) -> str:
        """The SDK's own call drops this field, and retries a refusal for half a minute."""
        response = requests.get(
            f"{self._host}/apis/v2beta1/healthz",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=_SECONDS_FOR_AN_ANSWER,
            verify=authority or True,
        )
        if not response.ok:
            raise self._refusal(response.status_code, response.reason, response.text)
        try:
            health = response.json()
            # KFP's UI answers this route itself, and gives the API server's fields other names.
            tag = health.get("tag_name") or health.get("apiServerTagName")
        except (ValueError, AttributeError):
            raise UserError(
                f"{self._host} answered with a page, not as KFP's API; check the host and the token"
            ) from None
        if not tag and health.get("apiServerReady") is False:
            raise UserError(f"KFP's UI at {self._host} cannot reach its API server; try again")
        return str(tag or "")

    def _refusal(self, status: int, reason: str, body: str) -> UserError:
        with suppress(ValueError, TypeError, KeyError):
            reason = json.loads(body)["message"]
        if "serviceaccount" in reason.lower().replace(" ", ""):
            remedy = "remove cluster.service_account, or list it in KFP's ALLOWEDSERVICEACCOUNTS"
        elif status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            remedy = "check the token and the namespace"
        else:
            remedy = "check the host and the namespace"
        return UserError(f"KFP at {self._host} answered {status}: {reason}; {remedy}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with redirect_stdout(io.StringIO()):  # it prints links of its own
                yield
        except ApiException as error:
            raise self._refusal(error.status, str(error.reason), error.body) from None
        except (HTTPError, requests.RequestException) as error:
            raise UserError(
                f"cannot reach KFP at {self._host}: {getattr(error, 'reason', error)}"
            ) from None
