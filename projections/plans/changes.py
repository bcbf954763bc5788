"""The writes of one event, readable while they are being made."""

from typing import Any

from ..records import R, Record, Table, View, Write


class Changes:
    def __init__(self, view: View) -> None:
        self._view = view
        self._records: dict[tuple[Table[Any], str], Any] = {}

    def get(self, table: Table[R], key: str) -> R | None:
        changed: R | None = self._records.get((table, key))
        return self._view.get(table, key) if changed is None else changed

    def put(self, table: Table[Any], key: str, record: Record) -> None:
        self._records[table, key] = record

    def writes(self) -> list[Write]:
        return [(table, key, record) for (table, key), record in self._records.items()]
