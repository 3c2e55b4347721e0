"""Keeps the workspace's mlflow.db usable: creates it, migrates it, or sets a damaged one aside.

MLflow's migrations are not atomic, so they run on a copy, which replaces the file when it is whole.
"""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path

from alembic.script import ScriptDirectory
from mlflow.db import upgrade
from sqlalchemy.exc import SQLAlchemyError

from teachback.errors import UserError
from teachback.files import remove, replacing
from teachback.tracking.local_store import sqlite_uri


class _Damaged(Exception):
    pass


def prepare_database(database: Path, warn: Callable[[str], None]) -> None:
    if not database.exists():
        _create(database)
        return
    try:
        if (revision := _revision(database)) != _revisions()[0]:
            backup = _migrate(database, revision)
            warn(f"{database.name} was migrated for this MLflow; {backup.name} is its backup")
    except _Damaged as error:
        aside = database.with_name(f"{database.name}.damaged-{datetime.now():%Y%m%d-%H%M%S}")
        database.rename(aside)
        _create(database)
        warn(
            f"{database.name} was damaged ({error}), so it is now {aside.name}. "
            "Each run and `teachback publish` rebuild the store from history/, "
            "but for what was typed into MLflow"
        )


@cache
def _revisions() -> list[str]:
    """Of the schema, newest first."""
    migrations = ScriptDirectory(str(files("mlflow") / "store" / "db_migrations"))
    return [each.revision for each in migrations.walk_revisions()]


def _revision(database: Path) -> str:
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise _Damaged("it fails SQLite's check")
            row = connection.execute("SELECT version_num FROM alembic_version").fetchone()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            raise _Damaged(error) from None
        raise UserError(f"cannot open {database}: {error}") from None  # it is locked, or not ours
    if not row:
        raise _Damaged("its tables were never finished")
    return str(row[0])


def _create(database: Path) -> None:
    # SQLite would apply an earlier file's journal to the new one.
    remove(*(Path(f"{database}-{suffix}") for suffix in ("journal", "wal", "shm")))
    with replacing(database) as new:
        _upgrade(new)


def _migrate(database: Path, revision: str) -> Path:
    """Returns the backup."""
    if revision not in _revisions():
        raise UserError(
            f"a later MLflow wrote {database}; upgrade MLflow, or move the file away and let "
            "`teachback publish` rebuild it"
        )
    with replacing(database) as new:
        shutil.copyfile(database, new)
        try:
            _upgrade(new)
        except (SQLAlchemyError, ValueError) as error:
            raise _Damaged("it cannot be migrated") from error
        with replacing(backup := Path(f"{database}.backup-{revision}")) as partial:
            shutil.copyfile(database, partial)
    return backup


def _upgrade(database: Path) -> None:
    upgrade.main([sqlite_uri(database)], standalone_mode=False)  # `mlflow db upgrade`
