"""The SQL that every store shares. Names in it come from the code; values are always parameters."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

from ...projections import engine
from ...projections.history import Span, Where
from ...projections.records import Cell, Table
from ...schemas.event_types import REFUSED
from ..attachments import SALT, Attachment
from ..entry import Entry, Head
from .base import Row, Transaction

COLUMNS = ", ".join(Entry._fields)
HEAD = f"SELECT {', '.join(Head._fields)} FROM events ORDER BY seq DESC LIMIT 1"
_INSERT = f"INSERT INTO events ({COLUMNS}) VALUES ({', '.join('?' * len(Entry._fields))})"
_WITH_ID = f"SELECT {COLUMNS} FROM events WHERE id = ?"
_OF_ONE = "WHERE seq = ? AND name = ?"
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_MAX_INTEGER = 2**63 - 1
_as_entry = partial(tuple.__new__, Entry)  # `Entry._make`, without a call into Python for each row

_RUN_COLUMNS = "".join(
    f",\n  ({select} WHERE run = r.run) AS {name}"
    for protocol in engine.PROTOCOLS
    for name, select in protocol.run_columns.items()
)
RUNS_QUERY = f"""SELECT r.run, r.events, r.refusals, r.first_seq, r.last_seq, r.started_at, r.updated_at\
{_RUN_COLUMNS}
FROM _runs r WHERE r.events > 0 AND r.run <> ''"""
RUNS_VIEW = f"CREATE VIEW runs AS\n{RUNS_QUERY}"


class SqlSession(Transaction):
    """A snapshot or a transaction, in terms of three ways to run SQL with `?` for each parameter."""

    _is_migrated: bool
    """False in a ledger that an earlier release wrote last, which has no table of attachments."""

    @abstractmethod
    def _one(self, sql: str, parameters: Sequence[Any] = ()) -> tuple[Any, ...] | None: ...

    @abstractmethod
    def _stream(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[tuple[Any, ...]]: ...

    @abstractmethod
    def _each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def head(self) -> Head:
        return Head(*self._one(HEAD) or ())

    def entries(
        self, *, after: int | None = None, until: int | None = None, run: str | None = None
    ) -> Iterator[Entry]:
        tests = {"seq > ?": after, "seq <= ?": until, "run = ?": run or None}
        given = {test: value for test, value in tests.items() if value is not None}
        if not could_match(*given.values()):
            return iter(())
        where = _where([*given, *(["run IS NULL"] if run == "" else [])])
        rows = self._stream(f"SELECT {COLUMNS} FROM events{where} ORDER BY seq", [*given.values()])
        return map(_as_entry, rows)

    def hashes(self, after: int, until: int) -> Iterator[str]:
        sql = "SELECT hash FROM events WHERE seq > ? AND seq <= ? ORDER BY seq"
        return (row[0] for row in self._stream(sql, (after, until)))

    def entry(self, seq: int) -> Entry | None:
        sql = f"SELECT {COLUMNS} FROM events WHERE seq = ?"
        row = self._one(sql, (seq,)) if could_match(seq) else None
        return Entry._make(row) if row else None

    def find(self, ids: Sequence[str]) -> list[Entry]:
        ids = [*filter(could_match, ids)] if _UNSTORABLE.search("".join(ids)) else ids
        if len(ids) == 1:  # as for most appends, and it needs no cursor
            return [_as_entry(row)] if (row := self._one(_WITH_ID, ids)) else []
        sql = f"SELECT {COLUMNS} FROM events WHERE id IN ({', '.join('?' * len(ids))})"
        return list(map(Entry._make, self._stream(sql, ids))) if ids else []

    def state(self, table: Table[Any], key: str) -> str | None:
        row = self._one(f"SELECT state FROM {table.name} WHERE {table.key} = ?", (key,))
        return row[0] if row else None

    def rows(
        self,
        table: Table[Any],
        columns: Sequence[str],
        where: Where = None,
        *,
        ordered: bool = True,
    ) -> Iterator[Row]:
        wanted = dict(_tests(where))
        tests, values = _where([*wanted]), [value for values in wanted.values() for value in values]
        order = f" ORDER BY {table.key}" if ordered else ""
        sql = f"SELECT {', '.join(columns)} FROM {table.name}{tests}{order}"
        return self._stream(sql, values) if could_match(*values) else iter(())

    def latest_run(self, until: int) -> str | None:
        sql = "SELECT run FROM events WHERE seq <= ? AND run <> '' AND type <> ? ORDER BY seq DESC LIMIT 1"
        row = self._one(sql, (until, REFUSED))
        return row[0] if row else None

    def attached(self, seq: int | None = None) -> Iterator[tuple[int, str]]:
        where, values = ("", []) if seq is None else (" WHERE seq = ?", [seq])
        sql = f"SELECT DISTINCT seq, name FROM _attachments{where} ORDER BY seq, name"
        return self._stream(sql, values) if self._is_migrated else iter(())

    def attachment(self, attachment: Attachment) -> Iterator[bytes]:
        sql = f"SELECT bytes FROM _attachments {_OF_ONE} ORDER BY part"
        return (part for (part,) in self._stream(sql, attachment[:2])) if self._is_migrated else iter(())

    def salt_of(self, attachment: Attachment) -> bytes | None:
        row = self._one(f"SELECT bytes FROM _attachments {_OF_ONE} ORDER BY part LIMIT 1", attachment[:2])
        return row[0][:SALT] if row and isinstance(row[0], bytes) else None

    def attach(self, seq: int, name: str, parts: Iterable[bytes]) -> None:
        sql = "INSERT INTO _attachments (seq, name, part, bytes) VALUES (?, ?, ?, ?)"
        self._each(sql, ((seq, name, number, part) for number, part in enumerate(parts)))

    def detach(self, attachments: Iterable[Attachment]) -> None:
        self._each(f"DELETE FROM _attachments {_OF_ONE}", (one[:2] for one in attachments))

    def insert(self, entries: Iterable[Row]) -> None:
        self._each(_INSERT, entries)

    def put(self, table: Table[Any], rows: Iterable[Row]) -> None:
        self._each(_upsert(table), rows)

    def clear(self, table: Table[Any]) -> None:
        self._each(f"DELETE FROM {table.name}", [()])


def projection_ddl(types: Mapping[type, str], key_type: str) -> Iterator[str]:
    """The statements that replace the projection tables, given a database's name for each type."""
    yield "DROP VIEW IF EXISTS runs"
    for table in engine.tables():
        columns = "".join(f"{name} {types[kind]}, " for name, kind in table.columns.items())
        yield f"DROP TABLE IF EXISTS {table.name}"
        yield f"CREATE TABLE {table.name} ({table.key} {key_type} PRIMARY KEY, {columns}state TEXT NOT NULL)"
        for column in table.indexes:
            # Where a run has no value, as for a tree outside git, an append writes no page of the index.
            yield f"CREATE INDEX {table.name}_{column} ON {table.name} ({column}) WHERE {column} IS NOT NULL"
    yield RUNS_VIEW


def could_match(*values: Cell) -> bool:
    """No row holds NUL, half a surrogate pair or a huge integer, and a driver would choke on them."""
    return not any(
        _UNSTORABLE.search(value) if isinstance(value, str) else abs(value or 0) > _MAX_INTEGER
        for value in values
    )


def _tests(where: Where) -> Iterator[tuple[str, Sequence[Cell]]]:
    for column, wanted in (where or {}).items():
        if isinstance(wanted, Span):
            bounds = {f"{column} >= ?": wanted.start, f"{column} < ?": wanted.end}
            yield from ((test, [bound]) for test, bound in bounds.items() if bound is not None)
        elif isinstance(wanted, list):
            yield f"{column} IN ({', '.join('?' * len(wanted)) or 'NULL'})", wanted
        else:
            yield f"{column} = ?", [int(wanted) if isinstance(wanted, bool) else wanted]


def _where(tests: Sequence[str]) -> str:
    return f" WHERE {' AND '.join(tests)}" if tests else ""


@cache
def _upsert(table: Table[Any]) -> str:
    names = [*table.columns, "state"]
    return (
        f"INSERT INTO {table.name} ({table.key}, {', '.join(names)}) VALUES (?{', ?' * len(names)}) "
        f"ON CONFLICT ({table.key}) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in names)}"
    )
