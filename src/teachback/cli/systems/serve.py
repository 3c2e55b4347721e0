"""teachback serve"""

import asyncio
import logging
import secrets
import signal
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from aiohttp import web
from aiohttp.http import HttpProcessingError
from cyclopts import Parameter

from teachback.api import Translator
from teachback.cli.console import Console
from teachback.cli.flags import GlossaryFiles, MemoryFiles, NoSplit
from teachback.config.models import Runtime
from teachback.errors import UserError
from teachback.serving.access import ANY_ORIGIN, Access, listens_on_loopback
from teachback.serving.service import SECONDS_TO_SEND, make_app

_EVERY_ADDRESS = ("", "0.0.0.0", "::")  # which no browser can open


def serve(
    *,
    model: Path,
    host: str = "127.0.0.1",
    port: int = 5000,
    api_key: Annotated[str | None, Parameter(metavar="KEY", env_var="TEACHBACK_API_KEY")] = None,
    no_key: bool = False,
    allow_origin: Annotated[list[str] | None, Parameter(metavar="URL")] = None,
    glossary: GlossaryFiles = None,
    memory: MemoryFiles = None,
    threads: int | None = None,
    max_characters: int = 50_000,
    no_split: NoSplit = False,
) -> None:
    """Translate in a browser, and over HTTP with LibreTranslate's API.

    Args:
        model: an export's folder
        api_key: that every request must give (default: none on loopback, else a new one)
        no_key: ask for no key, whatever the host
        allow_origin: a site whose pages may use the service, or * for any
        threads: (default: every core)
        max_characters: in one request
    """
    if not 0 <= port < 1 << 16:
        raise UserError(f"--port is from 0, for any free one, to 65535; not {port}")
    if max_characters < 1:
        raise UserError(f"--max-characters is at least 1, not {max_characters}")
    given = None if api_key is None else api_key.strip()  # a Secret's file often ends in a newline
    if given == "":
        raise UserError("--api-key or TEACHBACK_API_KEY is empty; give a key, or leave it out")
    if given and no_key:
        raise UserError("--no-key contradicts --api-key or TEACHBACK_API_KEY; leave one out")
    # Pages of any site could otherwise read the memory through a visitor's browser.
    is_open = not listens_on_loopback(host) or ANY_ORIGIN in (allow_origin or ())
    new_key = secrets.token_urlsafe(24) if is_open and not (given or no_key) else None
    access = Access(host, given or new_key, allow_origin or ())
    translator = Translator(
        model, threads=threads, split_sentences=not no_split, glossary=glossary, memory=memory
    )
    logging.getLogger("teachback").disabled = True  # from here on it would tell of people's files
    app = make_app(translator, max_characters, Runtime(threads=threads).cores, access)

    def announce(url: str) -> None:
        Console().note(f"Serving {', '.join(map('-'.join, translator.directions))} at {url}")
        if new_key:
            Console().note(
                f"Its key is {new_key}, until it stops. Set TEACHBACK_API_KEY to keep one.\n"
                f"This link opens the page with the key: {url}/#key={new_key}"
            )

    asyncio.run(_until_stopped(app, host, port, announce))


async def _until_stopped(
    app: web.Application, host: str, port: int, announce: Callable[[str], None]
) -> None:
    """Requests that have begun are answered before it ends. Nothing of them is logged."""
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    runner = web.AppRunner(
        app,
        access_log=None,
        handler_cancellation=True,
        lingering_time=2,  # for a client that is still sending to read its refusal
        keepalive_timeout=3 * SECONDS_TO_SEND,  # longer than most proxies keep an idle connection
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise UserError(f"{error.strerror}; choose another --host or --port") from None
        name = socket.gethostname() if host in _EVERY_ADDRESS else host
        announce(f"http://{f'[{name}]' if ':' in name else name}:{runner.addresses[0][1]}")
        await stopped.wait()
    finally:
        await runner.cleanup()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with a traceback, which may quote the request."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)
