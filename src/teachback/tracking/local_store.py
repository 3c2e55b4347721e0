"""Where tracking goes without MLFLOW_TRACKING_URI: SQLite and a folder, in the workspace."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from teachback.files import write_if_changed
from teachback.pipeline import layout

_HOME = layout.MLFLOW_ARTIFACTS / ".home"
_COLUMNS_WITH_PATHS = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "model_versions": ["source", "storage_location"],
}


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or sqlite_uri(database())


def sqlite_uri(path: Path) -> str:
    return "sqlite:///" + path.as_posix().replace("%", "%25").replace("?", "%3F")


def is_local() -> bool:
    return not os.environ.get("MLFLOW_TRACKING_URI")


def artifact_root() -> str:
    return layout.MLFLOW_ARTIFACTS.resolve().as_uri()


def follow_workspace() -> None:
    """MLflow stores absolute paths, so a copy of a workspace would use the original's files.

    This needs SQL: MLflow 3.18 makes a relative location absolute when it stores it, and its
    client can change none of these columns. Making the runs anew would lose the user's notes.
    """
    old, new = _HOME.read_text() if _HOME.exists() else None, artifact_root()
    if old and old != new:
        with closing(sqlite3.connect(database())) as connection, connection:
            for table, columns in _COLUMNS_WITH_PATHS.items():
                for column in columns:
                    update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                    connection.execute(update, (f"{old}/", f"{new}/"))
    write_if_changed(_HOME, new)


def forget_params(run_id: str) -> None:
    """MLflow can neither change nor delete a parameter."""
    with closing(sqlite3.connect(database(), timeout=60)) as connection, connection:
        connection.execute("PRAGMA secure_delete = ON")  # one may have held a token
        connection.execute("DELETE FROM params WHERE run_uuid = ?", [run_id])


def last_change() -> str | None:
    """Differs after any write to the store, and after a move."""
    if not (is_local() and database().exists() and _HOME.exists()):
        return None
    status = database().stat()
    return f"{database()} {status.st_ino} {status.st_size} {status.st_mtime_ns}"


def database() -> Path:
    return layout.MLFLOW_DATABASE.resolve()


def remains() -> Path:
    """What could be read of a damaged database, until its notes have been copied."""
    return Path(f"{database()}.remains")
