"""teachback ui"""

import signal
import webbrowser
from contextlib import suppress
from urllib.parse import urlsplit

from teachback.cli.console import Console
from teachback.config.loading import load_config
from teachback.evaluation.tables import aligned
from teachback.history.archive import Archive
from teachback.tracking.project import open_project
from teachback.tracking.publishing import publish
from teachback.tracking.server import serving
from teachback.tracking.views import links, save_views


def ui(port: int | None, browser: bool) -> int:
    config = load_config()
    with open_project(config.tracking.project_name) as project:
        publish(project, Archive(), Console())
        save_views(project, config)
        if project.uri.startswith(("http://", "https://")):
            _show(links(project, _without_credentials(project.uri)), browser)
            return 0
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), serving(project.uri, port) as (address, server):
            _show(links(project, address), browser)
            print("Ctrl-C stops the server.", flush=True)
            return server.wait()
    return 0


def _without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _show(addresses: dict[str, str], browser: bool) -> None:
    print(aligned(addresses.items(), left=2), flush=True)
    if browser:
        webbrowser.open(next(iter(addresses.values())))
