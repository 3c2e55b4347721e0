"""Every reply that a workspace has paid for, by the hash of its request."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path
from threading import Lock

from filelock import FileLock

from teachback.pretrained.llm.client import Reply, Request

_TABLE = "CREATE TABLE IF NOT EXISTS replies_1 (key TEXT PRIMARY KEY, text, ending, tokens, model)"


def request_key(api: str, request: Request) -> str:
    """With the address, because two servers may each call their model `default`."""
    return hashlib.sha256(json.dumps([api, request], sort_keys=True).encode()).hexdigest()


class ReplyStore:
    """Open it with `with`. Stages take turns, since two at once may have the same lines to ask."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._among_threads = folder, Lock()
        self._turn = FileLock(folder / "turn.lock")

    def __enter__(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._turn.acquire()
        self._database = sqlite3.connect(self._folder / "replies.db", check_same_thread=False)
        self._database.execute(_TABLE)
        self.tokens: int = self._database.execute(
            "SELECT coalesce(sum(tokens), 0) FROM replies_1"
        ).fetchone()[0]

    def __exit__(self, *_: object) -> None:
        self._database.close()
        self._turn.release()

    def get(self, key: str) -> Reply | None:
        with self._among_threads:
            row = self._database.execute("SELECT * FROM replies_1 WHERE key = ?", [key]).fetchone()
        return Reply(*row[1:]) if row else None

    def add(self, replies: Mapping[str, Reply]) -> None:
        """They are on the disk when this returns."""
        with self._among_threads, self._database:
            for key, reply in replies.items():
                added = self._database.execute(
                    "INSERT OR IGNORE INTO replies_1 VALUES (?, ?, ?, ?, ?)", [key, *astuple(reply)]
                )
                self.tokens += added.rowcount * reply.tokens
