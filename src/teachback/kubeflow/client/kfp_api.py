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
from typing import Any

import kfp
import requests
from kfp_server_api import ApiException
from urllib3.exceptions import HTTPError

from teachback.config.secrets import has_password
from teachback.errors import UserError
from teachback.events import Events
from teachback.kubeflow.client.tokens import Token
from teachback.kubeflow.versions import OLDEST, Version, parse_version

SUCCEEDED, FAILED = "SUCCEEDED", "FAILED"
_SECONDS_FOR_AN_ANSWER = 30
_HOST_IN_CLUSTER = "http://ml-pipeline.kubeflow:8888"


@dataclass(frozen=True)
class RunState:
    id: str
    state: str
    nodes: dict[str, str]  # the state of each of Argo's, by its name

    @property
    def has_ended(self) -> bool:
        return self.state in (SUCCEEDED, FAILED, "CANCELED", "SKIPPED")


class Kubeflow:
    def __init__(self, host: str, namespace: str | None, token: str | None) -> None:
        if not host.startswith(("http://", "https://")) or has_password(host):
            raise UserError("write KFP's host like https://kubeflow.example.org/pipeline")
        self._host, self._namespace, self._token = host.rstrip("/"), namespace, Token(token)
        # The SDK reads neither variable.
        authority = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE")
        with self._explained(), warnings.catch_warnings(action="ignore"):
            self._tag, self._is_multi_user = self._ask_health(authority)
            self._client = kfp.Client(
                self._host,
                namespace=namespace or "",
                credentials=self if self._token.current() else None,
                ssl_ca_cert=authority,
            )

    @classmethod
    def from_pod(cls) -> "Kubeflow":
        try:
            kubeflow = cls(os.environ.get("TEACHBACK_KFP_HOST") or _HOST_IN_CLUSTER, None, None)
        except UserError as error:
            raise UserError(f"{error}. Pods take KFP's address from TEACHBACK_KFP_HOST") from None
        if kubeflow._is_multi_user and not kubeflow._token.current():
            raise UserError("pods have no token for KFP's API; apply k8s/overlays/profile")
        return kubeflow

    def refresh_api_key_hook(self, settings: Any) -> None:
        """The SDK calls it before each request."""
        settings.api_key["authorization"] = self._token.current()

    def version(self, events: Events) -> Version:
        if not (version := parse_version(self._tag)):
            events.warn(f"KFP gives its version as {self._tag!r}, so it is taken for {OLDEST}")
            version = OLDEST
        if version.retry_warning:
            events.warn(version.retry_warning)
        return version

    def experiment(self, name: str) -> str:
        """Its id. It is created if need be."""
        if self._is_multi_user and not (self._namespace or self._client.get_user_namespace()):
            raise UserError(
                "this KFP has several users; name your profile's namespace, with --namespace or "
                "cluster.namespace"
            )
        with self._explained():
            return str(
                self._client.create_experiment(name, namespace=self._namespace).experiment_id
            )

    def experiment_of(self, run_id: str) -> str:
        with self._explained():
            return str(self._client.get_run(run_id).experiment_id)

    def start(
        self, spec: str, experiment: str, name: str, account: str | None, parameters: dict[str, str]
    ) -> str:
        """Returns the run's id."""
        with self._explained(), _as_file(spec) as file:
            run = self._client.run_pipeline(
                experiment, name, file, parameters, service_account=account
            )
        return str(run.run_id)

    def schedule(
        self,
        cron: str,
        spec: str,
        experiment: str,
        name: str,
        account: str | None,
        parameters: dict[str, str],
    ) -> str:
        """Returns its link. Any earlier schedule of that name is switched off."""
        named = {"predicates": [{"key": "name", "operation": "EQUALS", "string_value": name}]}
        with self._explained(), _as_file(spec) as file:
            earlier = self._client.list_recurring_runs(
                page_size=100,
                sort_by="created_at desc",
                experiment_id=experiment,
                filter=json.dumps(named),
            )
            made = self._client.create_recurring_run(
                experiment,
                name,
                cron_expression=cron,
                max_concurrency=1,
                no_catchup=True,
                pipeline_package_path=file,
                params=parameters,
                service_account=account,
            )
            for each in earlier.recurring_runs or []:
                self._client.disable_recurring_run(each.recurring_run_id)
        return f"{self._host}/#/recurringrun/details/{made.recurring_run_id}"

    def link(self, run_id: str) -> str:
        return f"{self._host}/#/runs/details/{run_id}"

    def look(self, run_id: str) -> RunState:
        with self._explained():
            run = self._client.get_run(run_id)
        nodes = run.run_details.task_details or [] if run.run_details else []
        states = {each.display_name: each.state for each in nodes}
        return RunState(run_id, str(run.state or "PENDING"), states)

    def stop(self, run_id: str) -> None:
        with self._explained():
            self._client.terminate_run(run_id)

    def _ask_health(self, authority: str | None) -> tuple[str, bool]:
        """The SDK's own call drops the version, and retries a refusal for half a minute."""
        token = self._token.current()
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
        return str(tag or ""), bool(health.get("multi_user"))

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


def parse_cron(text: str) -> str:
    """KFP's first field is the second, so it would take crontab's hour for a minute."""
    if len(fields := text.split()) == 5:
        return " ".join(["0", *fields])
    if text in ("@hourly", "@daily", "@weekly", "@monthly"):
        return text
    raise UserError(f"--schedule: write crontab's five fields, such as '0 3 * * 1', not {text!r}")


@contextmanager
def _as_file(spec: str) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        (file := Path(folder, "pipeline.yaml")).write_text(spec, encoding="utf-8")
        yield str(file)
