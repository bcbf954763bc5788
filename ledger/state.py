"""The projections' records on top of a store: decoded once, and written back in batches."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import msgspec

from ..errors import Tampered
from ..projections.history import in_batches
from ..projections.records import R, Record, Table, key_parts, own_run
from ..projections.runs import RUNS
from .stores.base import Row, Snapshot, Transaction

_MAX_CACHED = 20_000
_MAX_CACHED_BYTES = 32 * 1024 * 1024
_encode = msgspec.json.Encoder().encode


class State:
    def __init__(self, source: Snapshot) -> None:
        self.source = source
        self._records: defaultdict[Table[Any], dict[str, Any]] = defaultdict(dict)
        self._changed: defaultdict[Table[Any], dict[str, Record]] = defaultdict(dict)
        self._new_runs: set[str] = set()  # they began since the cache was empty, so it has all of their own
        self._bytes = 0  # read or written since the cache was empty, so no less than it holds

    def get(self, table: Table[R], key: str) -> R | None:
        records: dict[str, R | None] = self._records[table]
        if key in records:
            return records[key]
        record = records[key] = self._load(table, key)
        return record

    def preload(self, table: Table[Any], keys: Collection[str]) -> None:
        records = self._records[table]
        missing = [key for key in keys if key not in records]
        found = {
            str(key): str(state)
            for where in in_batches(table.key, missing)
            for key, state in self.source.rows(table, (table.key, "state"), where, ordered=False)
        }
        self._bytes += sum(map(len, found.values()))
        records |= {key: decode(table, key, found[key]) if key in found else None for key in missing}

    def put(self, table: Table[Any], key: str, record: Record) -> None:
        self._records[table][key] = self._changed[table][key] = record

    def flush(self, target: Transaction) -> None:
        """Writes what changed. A record that changed many times is written once."""
        for table, records in self._changed.items():
            rows: list[Row] = []
            for key, record in records.items():
                state, cells = _encode(record).decode(), table.cells(record)
                rows.append((key, *(_without_nul(cells) if "\\u0000" in state else cells), state))
                self._bytes += len(state)
            target.put(table, rows)
        self._changed.clear()
        if sum(map(len, self._records.values())) > _MAX_CACHED or self._bytes > _MAX_CACHED_BYTES:
            self._records.clear()
            self._new_runs.clear()
            self._bytes = 0

    def _load(self, table: Table[R], key: str) -> R | None:
        if table.writers is own_run and key_parts(key)[0] in self._new_runs:
            return None
        if (stored := self.source.state(table, key)) is None:
            if table is RUNS:
                self._new_runs.add(key)
            return None
        self._bytes += len(stored)
        return decode(table, key, stored)


def decode(table: Table[R], key: str, stored: str) -> R:
    try:
        record: R = _decoder(table.record)(stored)
    except (msgspec.DecodeError, TypeError):
        raise Tampered(
            f"the row {key!r} of the table {table.name} cannot be read. `replay --rebuild` mends it."
        ) from None
    return record


@cache
def _decoder(record: type[Record]) -> Callable[[str], Any]:
    return msgspec.json.Decoder(record).decode


def _without_nul(cells: Row) -> Row:
    """PostgreSQL's text cannot hold NUL. `state` keeps it, escaped."""
    return tuple(cell.replace("\0", "\ufffd") if isinstance(cell, str) else cell for cell in cells)
