"""Keeps web pages away from a service that listens on loopback.

A browser sends any page's request to 127.0.0.1, and lets the page read the answer once its own
name resolves there. Only the Host and Origin headers tell such a request from a local one.
"""

import socket
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware


def local_callers_only(host: str) -> Middleware:
    """It lets everything through unless `host`, which the service listens on, is loopback."""
    addresses = []
    with suppress(OSError, UnicodeError):  # listening will say what is wrong with it
        addresses = [str(each[4][0]) for each in socket.getaddrinfo(host, None)]
    is_guarded = bool(addresses) and all(map(_is_loopback, addresses))

    def is_local(url: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(url).hostname or ""
            return name == host.lower() or _is_loopback(name)
        return False

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if is_guarded:
            if not is_local(f"//{request.headers.get('Host', 'localhost')}"):
                raise web.HTTPForbidden(text="the Host header must be localhost or 127.0.0.1")
            origin = request.headers.get("Origin", "")
            # A browser's extension has another scheme, and was installed by this machine's user.
            if origin.lower().startswith(("http", "null")) and not is_local(origin):
                raise web.HTTPForbidden(text="pages of other sites may not use this service")
        return await handler(request)

    return guard


def _is_loopback(name: str) -> bool:
    with suppress(ValueError):
        return ip_address(name).is_loopback
    return name.rpartition(".")[2] == "localhost"
