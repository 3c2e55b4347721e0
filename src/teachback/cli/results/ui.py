"""teachback ui"""

import signal
import webbrowser
from contextlib import suppress
from threading import Thread
from urllib.parse import urlsplit

from teachback.cli.console import Console
from teachback.config.params import load_config
from teachback.evaluation.tables import aligned
from teachback.history.archive import Archive
from teachback.tracking.notes import keep_notes
from teachback.tracking.project import open_project
from teachback.tracking.publisher import publish
from teachback.tracking.registry.models import Registry
from teachback.tracking.server import Server
from teachback.tracking.views import browser_defaults, pages, published_views


def ui(*, port: int | None = None, no_browser: bool = False) -> None:
    """Compare the scores of systems and runs in MLflow.

    Args:
        port: (default: 5000, or any that is free)
        no_browser: only print links
    """
    config = load_config()
    config.tracking.require_enabled("ui")
    with open_project(config.tracking.project_name) as project:
        publish(project, Archive(), Console())
        views = published_views(project)
        found, defaults = pages(project, views), browser_defaults(project, views)
    first = next(iter(found.values()))
    if project.uri.startswith(("http://", "https://")):
        _print_links(address := _without_credentials(project.uri), found)
        if not no_browser:
            webbrowser.open(address + first)
        return

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server = Server(project.uri, port, defaults)
        _print_links(server.address, found)
        print("The links hold this server's token. Ctrl-C stops it.", flush=True)
        if not no_browser:  # in a thread, because `open` waits for some browsers to end
            Thread(
                target=webbrowser.open, args=[server.single_use_address + first], daemon=True
            ).start()
        server.run()
    with open_project(project.name) as project:
        keep_notes(project, Registry(project), Archive().stored)


def _without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/") + "/"


def _print_links(address: str, found: dict[str, str]) -> None:
    print(aligned([(title, address + page) for title, page in found.items()], left=2), flush=True)
