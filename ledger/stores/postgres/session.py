"""Reads and writes on one PostgreSQL connection, in as few round trips as they allow.

Every other writer waits while one holds the lock, so an append takes two: one that begins and fetches what
the rules will ask for, and one that carries the writes with the commit.
"""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import count, islice
from typing import Any

from psycopg import OperationalError
from psycopg.pq import TransactionStatus

from ....migrations.postgres import STEPS
from ....projections import engine
from ....projections.records import Key, Table
from ...entry import Entry, Head
from ..base import Row
from ..sql import COLUMNS, HEAD, SqlSession
from . import layout
from .connection import PostgresConnection, Rows, Statement

READING = ("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", "LOCK TABLE _ledger IN ACCESS SHARE MODE")

# This lock is first come, first served, lets readers by, and is not open to a role that can only read. It is
# released after the commit is durable and visible, so positions become visible in order and without gaps.
WRITING = ("BEGIN ISOLATION LEVEL READ COMMITTED", "LOCK TABLE _ledger IN EXCLUSIVE MODE")

_NOW = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"
_OPENING = f"SELECT steps, projections, {_NOW}, head.* FROM _ledger LEFT JOIN ({HEAD}) head ON true"
_FIND = f"SELECT {COLUMNS} FROM events WHERE id = ANY($1::text[])"
_CLOCK_KEEPS_SECONDS = 0.05
_CHUNK = 500
_WORTH_A_COPY = 16
_WORTH_A_TRIP = 16 * 1024
_FIRST_FETCH, _MAX_FETCH, _FETCH_BYTES = 16, 4096, 4 * 1024 * 1024


class PostgresSession(SqlSession):
    """Making one begins its transaction. What it writes is sent with the next read, or with the commit."""

    def __init__(
        self,
        connection: PostgresConnection,
        location: str,
        begin: Sequence[str],
        ids: Sequence[str] = (),
        keys: Iterable[Key] = (),
    ) -> None:
        self.connection = connection
        self._unsent = [*map(Statement, begin)]
        self._cursors = count()
        # What is fetched ahead, absences included. A write drops the part that it could change.
        self._states: dict[Table[Any], dict[str, str | None]] = {}
        self._by_id: dict[str, Entry | None] = dict.fromkeys(ids)
        for table, key in keys:
            self._states.setdefault(table, {})[key] = None
        ahead = [Statement(_states_in(table), [[*wanted]]) for table, wanted in self._states.items()]
        ahead += [Statement(_FIND, [[*ids]])] if ids else []
        opening, *fetched = self._exchange(Statement(_OPENING), *ahead)
        steps, projection_version, self._now, *head = layout.versions(opening, location)
        self._is_migrated = steps == len(STEPS)
        self.projections_current = self._is_migrated and projection_version == engine.VERSION
        self._now_read_at = time.monotonic()
        self._head: Head | None = Head() if head[0] is None else Head(*head)
        if ids:
            self._by_id.update((entry.id, entry) for entry in map(Entry._make, fetched.pop()))
        for states, rows in zip(self._states.values(), fetched, strict=True):
            states.update(rows)

    def commit(self) -> None:
        if self.connection.pgconn.transaction_status != TransactionStatus.INTRANS:
            # After a failed statement, COMMIT would roll back and still report success.
            raise OperationalError("the transaction had already failed")
        self._exchange(Statement("COMMIT"))

    def now(self) -> int:
        if time.monotonic() - self._now_read_at > _CLOCK_KEEPS_SECONDS:
            self._now = self._exchange(Statement(f"SELECT {_NOW}"))[0][0][0]
            self._now_read_at = time.monotonic()
        return int(self._now)

    def head(self) -> Head:
        return self._head or super().head()

    def find(self, ids: Sequence[str]) -> list[Entry]:
        if all(wanted in self._by_id for wanted in ids):
            return [entry for wanted in dict.fromkeys(ids) if (entry := self._by_id[wanted])]
        return super().find(ids)

    def state(self, table: Table[Any], key: str) -> str | None:
        ahead = self._states.get(table, {})
        return ahead[key] if key in ahead else super().state(table, key)

    def irregularities(self) -> Iterator[str]:
        self._exchange()
        return layout.irregularities(self.connection) if self.projections_current else iter(())

    def insert(self, entries: Iterable[Row]) -> None:
        self._head, self._by_id = None, {}
        for chunk in _chunks(entries):
            if len(chunk) < _WORTH_A_COPY:
                super().insert(chunk)
                continue
            self._exchange()
            with self.connection.cursor().copy(f"COPY events ({COLUMNS}) FROM STDIN") as copy:
                for entry in chunk:
                    copy.write_row(entry)

    def put(self, table: Table[Any], rows: Iterable[Row]) -> None:
        self._states.pop(table, None)
        super().put(table, rows)

    def clear(self, table: Table[Any]) -> None:
        self._states.pop(table, None)
        super().clear(table)

    def reset_projections(self) -> None:
        if self.projections_current and not any(self.irregularities()):
            # Deleting needs no ownership, spares the analysts' own views, and keeps no reader waiting.
            for table in engine.tables():
                self.clear(table)
            return
        self._exchange()
        layout.replace_projections(self.connection)
        self._states, self.projections_current = {}, True

    def overwrite_data(self, seq: int, salt: str, data: str) -> None:
        # Only the owner may lift the guard, and no other connection sees it lifted.
        self._by_id = {}
        self._exchange(
            Statement("ALTER TABLE events DISABLE TRIGGER events_append_only"),
            Statement("UPDATE events SET salt = $1, data = $2 WHERE seq = $3", (salt, data, seq)),
            Statement("ALTER TABLE events ENABLE ALWAYS TRIGGER events_append_only"),
        )

    def _one(self, sql: str, parameters: Sequence[Any] = ()) -> tuple[Any, ...] | None:
        return next(iter(self._exchange(Statement(_numbered(sql), parameters))[0]), None)

    def _stream(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[tuple[Any, ...]]:
        """Through a cursor on the server, in fetches that grow while their rows are small."""
        cursor, wanted = f"c{next(self._cursors)}", _FIRST_FETCH
        declare = f"DECLARE {cursor} NO SCROLL CURSOR FOR {_numbered(sql)}"
        self._unsent.append(Statement(declare, parameters, recurs=False))
        while len(rows := self._exchange(Statement(f"FETCH {wanted} {cursor}", recurs=False))[0]) == wanted:
            yield from rows
            size = sum(len(row[-1]) for row in rows if isinstance(row[-1], str | bytes))
            wanted = max(1, min(wanted * 4, _MAX_FETCH, wanted * _FETCH_BYTES // (size + 1)))
        self._unsent.append(Statement(f"CLOSE {cursor}", recurs=False))
        yield from rows

    def _each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        sql = _numbered(sql)
        for row in rows:
            self._unsent.append(Statement(sql, row))
            is_large = bool(row) and isinstance(row[-1], bytes) and len(row[-1]) > _WORTH_A_TRIP
            if is_large or len(self._unsent) >= _CHUNK:
                self._exchange()

    def _exchange(self, *asked: Statement) -> list[Rows]:
        """One round trip: sends what is unsent and then `asked`, and returns the rows of each of those."""
        statements, self._unsent = [*self._unsent, *asked], []
        return self.connection.exchange(statements)[len(statements) - len(asked) :] if statements else []


@lru_cache(maxsize=256)
def _numbered(sql: str) -> str:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


@cache
def _states_in(table: Table[Any]) -> str:
    return f"SELECT {table.key}, state FROM {table.name} WHERE {table.key} = ANY($1::text[])"


def _chunks(rows: Iterable[Any]) -> Iterator[list[Any]]:
    """Each is read whole before it is sent, since the rows may come from this very connection."""
    rows = iter(rows)
    while chunk := list(islice(rows, _CHUNK)):
        yield chunk
