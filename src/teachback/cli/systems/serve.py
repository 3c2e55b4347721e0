"""teachback serve"""

import asyncio
import logging
import signal
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError

from teachback.api import Translator
from teachback.cli.console import Console
from teachback.cli.flags import NoSplit
from teachback.config.models import Runtime
from teachback.errors import UserError
from teachback.serving.service import SECONDS_TO_SEND, make_app


def serve(
    *,
    model: Path,
    host: str = "127.0.0.1",
    port: int = 5000,
    threads: int | None = None,
    max_characters: int = 50_000,
    no_split: NoSplit = False,
) -> None:
    """Translate over HTTP, with LibreTranslate's API.

    Args:
        model: an export's folder
        threads: (default: every core)
        max_characters: in one request
    """
    if not 0 <= port < 1 << 16:
        raise UserError(f"--port is from 0, for any free one, to 65535; not {port}")
    if max_characters < 1:
        raise UserError(f"--max-characters is at least 1, not {max_characters}")
    translator = Translator(model, threads=threads, split_sentences=not no_split)
    app = make_app(translator, max_characters, Runtime(threads=threads).cores, host)
    directions = ", ".join("-".join(each) for each in translator.directions)
    asyncio.run(_until_stopped(app, host, port, directions))


async def _until_stopped(app: web.Application, host: str, port: int, directions: str) -> None:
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
        address = f"[{host}]" if ":" in host else host
        Console().note(f"Serving {directions} at http://{address}:{runner.addresses[0][1]}")
        await stopped.wait()
    finally:
        await runner.cleanup()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with a traceback, which may quote the request."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)
