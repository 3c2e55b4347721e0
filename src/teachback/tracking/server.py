"""MLflow's own UI, on loopback and behind a generated token, for a store that has no server."""

import json
import os
import secrets
import socket
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import cast

import uvicorn
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from teachback.errors import UserError
from teachback.pipeline.fingerprint import short_hash
from teachback.tracking import local_store

_HOST = "127.0.0.1"
_USUAL_PORT = 5000
_REFUSAL = "Open one of the links that `teachback ui` printed. They hold this server's token."
# A browser remembers each table's columns by the port and the experiment's number, which other
# workspaces have too. So they stay as the user set them only while the store and our views do.
# The last line takes the token out of the address bar.
_FIRST_PAGE = """<!doctype html><script>
const [stamp, defaults] = %s;
if (localStorage.teachback !== stamp)
  for (const key of Object.keys(localStorage))
    if (key.includes("-ExperimentPage-")) delete localStorage[key];
localStorage.teachback = stamp;
for (const [key, value] of Object.entries(defaults)) localStorage[key] ??= value;
location.replace("/" + location.hash);
</script>"""


class Server:
    """Any user of this machine can reach the port, so each request needs the token.

    A link trades it for a cookie. MLflow's own authentication would ask for a typed password.
    """

    def __init__(self, store: str, port: int | None, defaults: Mapping[str, str]) -> None:
        stamp = short_hash([store, defaults])
        self._first_page = _FIRST_PAGE % json.dumps([stamp, defaults]).replace("<", r"\u003c")
        self._app = _mlflow_app(store)
        self._socket = _listen(port)  # a browser that comes before `run` waits
        self._port = self._socket.getsockname()[1]
        self._cookie = f"teachback-{self._port}"  # a host's ports share their cookies
        self._token, self._single_use = secrets.token_urlsafe(18), [secrets.token_urlsafe(18)]
        self.address = self._address(self._token)
        # Other users can read a browser's command line.
        self.single_use_address = self._address(self._single_use[0])

    def run(self) -> None:
        config = uvicorn.Config(
            self, ws="none", lifespan="off", log_level="error", timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([self._socket])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._intercept(HTTPConnection(scope)) or self._app)(scope, receive, send)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        is_known = _is_among(request.cookies.get(self._cookie, bearer), [self._token])
        if (given := request.query_params.get("token")) is None:
            return None if is_known else PlainTextResponse(_REFUSAL, 401)
        if _is_among(given, self._single_use):
            self._single_use.clear()
        elif not (is_known or _is_among(given, [self._token])):
            return PlainTextResponse(_REFUSAL, 401)
        response = HTMLResponse(self._first_page)
        response.set_cookie(self._cookie, self._token, httponly=True)
        return response

    def _address(self, token: str) -> str:
        return f"http://{_HOST}:{self._port}/?token={token}"


def _is_among(given: str, tokens: list[str]) -> bool:
    return any(secrets.compare_digest(given.encode(), each.encode()) for each in tokens)


def _mlflow_app(store: str) -> ASGIApp:
    """As `mlflow server` sets it up. That command has no way to put anything in front of it."""
    from mlflow.server.constants import ARTIFACT_ROOT_ENV_VAR, BACKEND_STORE_URI_ENV_VAR

    os.environ[BACKEND_STORE_URI_ENV_VAR] = store
    os.environ[ARTIFACT_ROOT_ENV_VAR] = local_store.artifact_root()
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    with warnings.catch_warnings(action="ignore"):  # of what MLflow uses in Starlette
        from mlflow.server.fastapi_app import app

    return cast(ASGIApp, app)


def _listen(wanted: int | None) -> socket.socket:
    for port in [wanted] if wanted is not None else [_USUAL_PORT, 0]:
        with suppress(OSError, OverflowError):
            return socket.create_server((_HOST, port))
    raise UserError(f"port {wanted} is not free; choose another --port, or leave it out")
