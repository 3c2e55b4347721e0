"""Keeps the workspace's mlflow.db usable: creates it, migrates it, or replaces a damaged one.

MLflow's migrations are not atomic, so they run on a copy, which replaces the file when it is whole.
"""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path

from alembic.script import ScriptDirectory
from mlflow.db import upgrade
from sqlalchemy.exc import SQLAlchemyError

from teachback.errors import UserError
from teachback.files import remove, replacing
from teachback.tracking.local_store import remains, sqlite_uri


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
        outcome = "All that it held is in the new one"
        if not _salvage(database, aside):
            outcome = "Each run and `teachback publish` rebuild the store from history/"
        warn(f"{database.name} was damaged ({error}), so it is now {aside.name}. {outcome}")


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
    _remove_journals(database)
    with _replacing_privately(database) as new:
        _upgrade(new)


def _salvage(database: Path, aside: Path) -> bool:
    """Returns whether every row was saved. If not, the new store is empty."""
    with _replacing_privately(database) as new:
        _upgrade(new)
        shutil.copyfile(new, copy := new.with_name("copy"))
        is_whole = _copy_rows(database, copy)
        copy.chmod(0o600)
        copy.replace(new if is_whole else remains())
        database.rename(aside)
        _remove_journals(database)
    return is_whole


def _copy_rows(damaged: Path, new: Path) -> bool:
    is_whole = True
    with closing(sqlite3.connect(damaged)) as source, closing(sqlite3.connect(new)) as target:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'alembic_version'"
        for (table,) in target.execute(tables).fetchall():
            try:
                source.execute("PRAGMA writable_schema = ON")  # or a file cut short gives nothing
                columns = [f"[{x[1]}]" for x in source.execute(f"PRAGMA table_info([{table}])")]
                names, values = ", ".join(columns), ", ".join("?" * len(columns))
                rows = source.execute(f"SELECT {names} FROM [{table}] NOT INDEXED")
                target.executemany(f"REPLACE INTO [{table}] ({names}) VALUES ({values})", rows)
            except sqlite3.Error:
                is_whole = False
        target.commit()
        return is_whole and not target.execute("PRAGMA foreign_key_check").fetchone()


def _remove_journals(database: Path) -> None:
    """SQLite would apply an earlier file's journal to the new one."""
    remove(*(Path(f"{database}-{suffix}") for suffix in ("journal", "wal", "shm")))


@contextmanager
def _replacing_privately(path: Path) -> Iterator[Path]:
    with replacing(path) as new:
        new.parent.chmod(0o700)  # the file takes its mode from this folder
        yield new


def _migrate(database: Path, revision: str) -> Path:
    """Returns the backup."""
    if revision not in _revisions():
        raise UserError(
            f"a later MLflow wrote {database}; upgrade MLflow, or move the file away and let "
            "`teachback publish` rebuild it"
        )
    with _replacing_privately(database) as new:
        shutil.copyfile(database, new)
        try:
            _upgrade(new)
        except (SQLAlchemyError, ValueError) as error:
            raise _Damaged("it cannot be migrated") from error
        with _replacing_privately(backup := Path(f"{database}.backup-{revision}")) as partial:
            shutil.copyfile(database, partial)
    return backup


def _upgrade(database: Path) -> None:
    upgrade.main([sqlite_uri(database)], standalone_mode=False)  # `mlflow db upgrade`
