"""Reads and writes on one SQLite connection, inside a transaction that its owner began."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from operator import itemgetter
from typing import Any

from ....errors import Unavailable
from ....projections import engine
from ....projections.records import Table
from ..base import Row, Transaction
from ..sql import RUNS_VIEW, SqlSession, projection_ddl
from .connection import SqliteConnection, error_name, translated

STEPS = 3
"""How many migrations this release has."""

# `user_version` holds both versions, so that opening a ledger reads no table.
VERSION_BASE = 10_000
_TYPES = {str: "TEXT", int: "INTEGER", bool: "INTEGER", float: "REAL"}


class SqliteSession(SqlSession):
    def __init__(
        self, connection: SqliteConnection, projection_version: int, location: str, steps: int = STEPS
    ) -> None:
        self._db = connection
        self._location = location
        self._is_migrated = steps == STEPS
        self.projections_current = self._is_migrated and projection_version == engine.VERSION

    def _one(self, sql: str, parameters: Sequence[Any] = ()) -> tuple[Any, ...] | None:
        try:
            row: tuple[Any, ...] | None = self._db.execute(sql, parameters).fetchone()
        except sqlite3.Error as error:
            raise translated(error, self._location) from error
        return row

    def _stream(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[tuple[Any, ...]]:
        # A failure is translated where it happens, so that an audit can name the row that it had reached.
        try:
            self._db.cursors.add(cursor := self._db.execute(sql, parameters))
            for row in cursor:  # noqa: UP028 (that would close a cursor whose connection is closed)
                yield row
            self._db.cursors.discard(cursor)
        except sqlite3.Error as error:
            raise translated(error, self._location) from error

    def _each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._db.executemany(sql, rows)

    def irregularities(self) -> Iterator[str]:
        view = self._one("SELECT sql FROM sqlite_master WHERE name = 'runs'")
        if view != (RUNS_VIEW,):
            yield "the view runs is missing, or was redefined"
        # An index that omits a row hides it from `log` and from queries, though every hash holds.
        (finding,) = self._one("PRAGMA integrity_check(1)") or ("ok",)
        if finding != "ok":
            yield f"the file's indexes do not match its tables ({finding!s:.120})"

    def now(self) -> int:
        return time.time_ns() // 1000

    def put(self, table: Table[Any], rows: Iterable[Row]) -> None:
        # SQLite rewrites the index of each column that is set, even to the value that it has. That is one
        # more page to sync, which shows where a commit has a single row.
        if table.indexes and isinstance(rows, list) and len(rows) == 1:
            sql, parameters = _update_around_indexes(table)
            if self._db.execute(sql, parameters(rows[0])).rowcount:
                return
        super().put(table, rows)

    def reset_projections(self) -> None:
        for statement in projection_ddl(_TYPES, "TEXT"):
            self._db.execute(statement)
        self._db.execute(f"PRAGMA user_version = {STEPS * VERSION_BASE + engine.VERSION}")
        self.projections_current = True

    def rebuild_indexes(self) -> None:
        self._db.execute("REINDEX")

    def overwrite_data(self, seq: int, salt: str, data: str) -> None:
        # The guard is absent only inside this transaction, which no other connection can see.
        guards = self._db.execute("SELECT sql FROM sqlite_master WHERE name = 'events_no_update'").fetchall()
        self._db.execute("DROP TRIGGER IF EXISTS events_no_update")
        self._db.execute("UPDATE events SET salt = ?, data = ? WHERE seq = ?", (salt, data, seq))
        for (guard,) in guards:
            self._db.execute(guard)


@cache
def _update_around_indexes(table: Table[Any]) -> tuple[str, Callable[[Row], Row]]:
    """Updates a row if its indexed columns stay as they are. The function orders a row as its parameters."""
    names = [table.key, *table.columns, "state"]
    kept = [table.key, *table.indexes]
    changed = [name for name in names if name not in kept]
    settings, tests = (f"{name} = ?" for name in changed), (f"+{name} IS ?" for name in table.indexes)
    sql = f"UPDATE {table.name} SET {', '.join(settings)} WHERE {table.key} = ? AND {' AND '.join(tests)}"
    return sql, itemgetter(*map(names.index, [*changed, *kept]))


@contextmanager
def scratch() -> Iterator[Transaction]:
    """Empty projection tables that vanish afterwards."""
    with temporary_database() as connection:
        session = SqliteSession(connection, 0, "the temporary folder")
        session.reset_projections()
        yield session


@contextmanager
def temporary_database() -> Iterator[SqliteConnection]:
    """SQLite keeps it in memory while it is small, and spills it to a temporary file as it grows."""
    try:
        with closing(SqliteConnection(None)) as connection:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("PRAGMA cache_size = -24000")
            connection.execute("BEGIN")
            yield connection
    except sqlite3.OperationalError as error:
        if error_name(error).startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")):
            raise Unavailable(f"cannot use the temporary folder for a replay: {error}") from error
        raise
