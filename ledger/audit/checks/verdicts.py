"""Decides every event again from nothing, and compares the outcome with the stored projections."""

import sqlite3
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from typing import Any, cast

from ....errors import Reason, Tampered
from ....projections import engine
from ....projections.records import Recorded, Table
from ...entry import Entry
from ...fold import flushing
from ...state import State
from ...stores.base import Snapshot, Transaction
from ...stores.sqlite.session import temporary_database
from ..results import TamperedEntry
from . import admission
from .refusals import Refusals

_MAX_WARNINGS = 100
_IDS_IN_MEMORY = 20_000
_MEND = "`replay --rebuild` mends it."


def redecide(
    entries: Iterator[Entry], tables: Transaction, refusals: Refusals, passed: Snapshot | None = None
) -> tuple[Reason, ...]:
    """Fills the empty `tables` from `entries`, which a Chain is checking. Returns the warnings.

    They go on from the end of the ledger that has `passed`, if one is given.
    """
    state = State(cast(Snapshot, _Changes(tables, passed)) if passed else tables)
    warnings, after = _Warnings(), (passed and passed.head().recorded_at) or ""
    with chain_speaks_first(entries), temporary_database() as database:
        ids = _Ids(database, passed)
        for entry in flushing(entries, state, tables):
            event = admission.admit(state, entry, after, partial(refusals.check, state, ids.is_taken, entry))
            ids.claim(entry)
            warnings.add(entry.seq, _doubts(event))
            after = entry.recorded_at
    return warnings.listed()


@contextmanager
def chain_speaks_first(entries: Iterator[Entry]) -> Iterator[None]:
    """Changed data shows only at the chain's end, and is the cause of whatever the rules said of it."""
    try:
        yield
    except Tampered:
        deque(entries, maxlen=0)
        raise


def compare(stored: Snapshot, replayed: Snapshot) -> None:
    """Raises Tampered with the first difference in each table."""
    problems = [problem for table in engine.tables() if (problem := _difference(table, stored, replayed))]
    problems += stored.irregularities()
    if problems:
        raise Tampered(*(f"{problem}. {_MEND}" for problem in problems))


def all_columns(table: Table[Any]) -> tuple[str, ...]:
    return (table.key, *table.columns, "state")


def _difference(table: Table[Any], stored: Snapshot, replayed: Snapshot) -> str | None:
    columns = all_columns(table)
    try:
        for found, expected in zip_longest(stored.rows(table, columns), replayed.rows(table, columns)):
            if found == expected:
                continue
            if found and expected and found[0] == expected[0]:
                column, has, wants = next(
                    c for c in zip(columns, found, expected, strict=True) if c[1] != c[2]
                )
                values = "" if column == "state" else f": it is {has!r:.80}, and the log gives {wants!r:.80}"
                return f"in the table {table.name}, {column} of the row {found[0]!r} was changed{values}"
            if expected and stored.state(table, str(expected[0])) is None:
                return f"the table {table.name} lacks the row {expected[0]!r}"
            return (
                f"the table {table.name} has a row {(found or expected)[0]!r:.300} that the log does not give"
            )
    except Tampered:
        return f"the table {table.name} is missing, or cannot be read"
    return None


def _doubts(event: Recorded[Any]) -> Iterator[Reason]:
    if difference := admission.settled_differently(event):
        yield difference
    if event.clock != event.recorded_at:
        yield Reason(
            "time.clock_behind",
            f"it is dated {event.recorded_at}, to follow the entry before, but the clock read {event.clock}. "
            "The clock was set back, or an earlier entry was dated too late.",
        )
    yield from engine.rules(event.type).doubts(event)


class _Changes:
    """The records that have been written, over those of a ledger. A State asks for nothing else."""

    def __init__(self, written: Snapshot, beneath: Snapshot) -> None:
        self._written, self._beneath = written, beneath

    def state(self, table: Table[Any], key: str) -> str | None:
        return self._written.state(table, key) or self._beneath.state(table, key)


class _Ids:
    """The ids seen so far. All but the latest wait on disk, so that memory stays constant."""

    def __init__(self, database: sqlite3.Connection, passed: Snapshot | None) -> None:
        self._database, self._passed = database, passed
        self._latest: dict[str, int] = {}
        self._greatest_on_disk = ""  # most ids rise with time, and so need no look at the disk
        database.execute("CREATE TABLE ids (id TEXT PRIMARY KEY, seq INTEGER) WITHOUT ROWID")

    def is_taken(self, event_id: str) -> bool:
        return self._position(event_id) is not None

    def claim(self, entry: Entry) -> None:
        if (first := self._position(entry.id)) is not None:
            raise TamperedEntry(entry.seq, f"is well hashed, but has the id of entry {first}")
        self._latest[entry.id] = entry.seq
        if len(self._latest) >= _IDS_IN_MEMORY:
            self._database.executemany("INSERT INTO ids VALUES (?, ?)", self._latest.items())
            self._greatest_on_disk = max(self._greatest_on_disk, *self._latest)
            self._latest = {}

    def _position(self, event_id: str) -> int | None:
        if self._passed and (earlier := self._passed.find([event_id])):
            return earlier[0].seq
        if event_id in self._latest or event_id > self._greatest_on_disk:
            return self._latest.get(event_id)
        found = self._database.execute("SELECT seq FROM ids WHERE id = ?", (event_id,)).fetchone()
        return found[0] if found else None


class _Warnings:
    """The first few of each code, so that a flood of one neither fills memory nor hides another."""

    def __init__(self) -> None:
        self._kept: list[Reason] = []
        self._counts: Counter[str] = Counter()

    def add(self, seq: int, reasons: Iterable[Reason]) -> None:
        for reason in reasons:
            self._counts[reason.code] += 1
            if self._counts[reason.code] <= _MAX_WARNINGS:
                self._kept.append(Reason(reason.code, f"entry {seq}: {reason.message}"))

    def listed(self) -> tuple[Reason, ...]:
        more = (
            (code, count - _MAX_WARNINGS) for code, count in self._counts.items() if count > _MAX_WARNINGS
        )
        return (*self._kept, *(Reason(code, f"and {count} more like these") for code, count in more))
