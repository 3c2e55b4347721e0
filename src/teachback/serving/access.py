"""Who may use the service: those with its key, and the web pages of the origins that it was given.

A browser sends any page's request to 127.0.0.1, and lets the page read the answer once its own
name resolves there. Only the Host and Origin headers tell such a request from a local one.
"""

import hmac
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from teachback.errors import UserError

ANY_ORIGIN = "*"
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Content-Type",
    "Access-Control-Max-Age": "600",
}


class Access:
    def __init__(self, host: str, key: str | None = None, origins: Iterable[str] = ()) -> None:
        """`host` is what the service listens on."""
        self.key, self._origins = key, set(map(_as_browsers_write_it, origins))
        self._is_local = listens_on_loopback(host)
        self._host = host.lower()
        self._proxies = {urlsplit(each).hostname for each in self._origins}

    def require_key(self, given: object) -> None:
        if self.key is None:
            return
        if not given:
            raise web.HTTPForbidden(text="this service needs its key, as api_key")
        if not hmac.compare_digest(ascii(given), ascii(self.key)):  # it takes only ASCII
            raise web.HTTPForbidden(text="api_key is not this service's key")

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        origin = request.headers.get("Origin", "")
        if self._is_local:
            name = _name_in(f"//{request.headers.get('Host', 'localhost')}")
            if not (self._is_ours(name) or name in self._proxies):
                raise web.HTTPForbidden(
                    text="the Host header must be localhost or 127.0.0.1, "
                    "or the name in an --allow-origin"
                )
            # A browser's extension has another scheme, and was installed by this machine's user.
            is_a_page = origin.lower().startswith(("http", "null"))
            if is_a_page and not (self._is_ours(_name_in(origin)) or self._allows(origin)):
                raise web.HTTPForbidden(text="pages of other sites need --allow-origin")
        if request.method == "OPTIONS" and self._allows(origin):
            return web.Response(status=204, headers=_PREFLIGHT)
        return await handler(request)

    async def let_pages_read(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers["Vary"] = "Origin"
        if self._allows(origin := request.headers.get("Origin", "")):
            response.headers["Access-Control-Allow-Origin"] = (
                origin if origin in self._origins else ANY_ORIGIN
            )

    def _allows(self, origin: str) -> bool:
        return not self._origins.isdisjoint((origin, ANY_ORIGIN))

    def _is_ours(self, name: str) -> bool:
        return bool(name) and (name == self._host or _is_loopback(name))


def listens_on_loopback(host: str) -> bool:
    with suppress(OSError, UnicodeError):  # listening will say what is wrong with it
        return all(_is_loopback(str(each[4][0])) for each in socket.getaddrinfo(host, None))
    return False


def _as_browsers_write_it(origin: str) -> str:
    """People paste a page's whole address."""
    with suppress(ValueError):
        if (url := URL(origin.strip())).scheme in ("http", "https") and url.host:
            return str(url.origin())
    if origin != ANY_ORIGIN:
        raise UserError(f"--allow-origin is like https://example.org, or *; not {origin!r}")
    return origin


def _name_in(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def _is_loopback(name: str) -> bool:
    with suppress(ValueError):
        return ip_address(name).is_loopback
    return name.rpartition(".")[2] == "localhost"
