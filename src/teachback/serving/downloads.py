"""Translated files, held in memory for a while under addresses that nobody can guess."""

import asyncio
import secrets
from urllib.parse import quote

from aiohttp import web

ROUTE = "/download_file/{token}/{name:.+}"
SECONDS_KEPT = 30 * 60
MOST_BYTES = 256 << 20  # beyond which the oldest go early


class Downloads:
    def __init__(self) -> None:
        self._files: dict[str, tuple[str, bytes]] = {}

    def add(self, name: str, content: bytes) -> str:
        """Returns its path."""
        self._files[token := secrets.token_urlsafe()] = (quoted := quote(name, safe="")), content
        asyncio.get_running_loop().call_later(SECONDS_KEPT, self._files.pop, token, None)
        while sum(len(each) for _, each in self._files.values()) > max(MOST_BYTES, len(content)):
            del self._files[next(iter(self._files))]
        return f"/download_file/{token}/{quoted}"

    async def send(self, request: web.Request) -> web.Response:
        """Never as a type that a browser would show, because a document may be a web page."""
        if not (found := self._files.get(request.match_info["token"])):
            raise web.HTTPNotFound(text="that file is no longer kept; translate it again")
        return web.Response(
            body=found[1],
            content_type="application/octet-stream",
            headers={"Content-Disposition": f"attachment; filename*=UTF-8''{found[0]}"},
        )
