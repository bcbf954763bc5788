"""The History that reads are given, over a store."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from ..errors import NotFound, Tampered, UsageError
from ..formats import times
from ..projections.history import AsOf, Where
from ..projections.records import R, Recorded, Table
from .entry import Entry
from .state import State, decode
from .stores.base import Row, Snapshot
from .stores.sql import could_match
from .stores.sqlite.session import scratch
from .versions import known_head

if TYPE_CHECKING:
    from .past import Past


class StoredHistory:
    """It also gives the entries as they are stored, which no protocol needs."""

    def __init__(self, log: Snapshot, resources: ExitStack, size: int | None = None) -> None:
        self.log = log
        self.size = known_head(log).seq if size is None else size
        self._resources = resources
        self._is_past = size is not None
        self._state: State | None = None
        self._past: Past | None = None

    def as_of(self, point: AsOf) -> "StoredHistory":
        if point is None or (size := self._position(point)) == self.size:
            return self
        return StoredHistory(self.log, self._resources, size)

    def get(self, table: Table[R], key: str) -> R | None:
        if not could_match(key):
            return None
        if self._is_past and self._state is None and self.log.projections_current:
            from .past import NeedsWholeLog, Past  # they bring in the models, as `fold` does

            if self._past is None:
                now = StoredHistory(self.log, self._resources)
                self._past = Past(now, lambda run: self.entries(run=run), budget=self.size // 2)
            with suppress(NeedsWholeLog):
                return self._past.get(table, key)
        return self._projections().get(table, key)

    def preload(self, table: Table[Any], keys: Collection[str]) -> None:
        if not self._is_past:
            self._projections().preload(table, keys)

    def rows(
        self,
        table: Table[Any],
        columns: Sequence[str],
        where: Where = None,
        *,
        ordered: bool = True,
    ) -> Iterator[Row]:
        return self._projections().source.rows(table, columns, where, ordered=ordered)

    def records(self, table: Table[R], where: Where = None) -> Iterator[tuple[str, R]]:
        for key, state in self.rows(table, (table.key, "state"), where):
            yield str(key), decode(table, str(key), str(state))

    def latest_run(self) -> str | None:
        return self.log.latest_run(self.size)

    def event(self, seq: int) -> Recorded[Any]:
        return _recorded(self.entry(seq))

    def events(self, run: str, types: Collection[str], after: int | None = None) -> Iterator[Recorded[Any]]:
        return (_recorded(entry) for entry in self.entries(run=run, after=after) if entry.type in types)

    def event_with_id(self, event_id: str) -> Recorded[Any] | None:
        return next(map(_recorded, self.log.find([event_id])), None)

    def entries(self, *, run: str | None = None, after: int | None = None) -> Iterator[Entry]:
        return self.log.entries(run=run, after=after, until=self.size)

    def shows(self, entry: Entry) -> bool:
        """Whether `entries` may give it to this reader."""
        return True

    def entry(self, seq: int) -> Entry:
        if not 1 <= seq <= self.size:
            raise NotFound(f"there is no entry {seq}: the ledger has {self.size}")
        if entry := self.log.entry(seq):
            return entry
        raise Tampered(f"entry {seq} is missing from the log. Run `verify`.")

    def _projections(self) -> State:
        if self._state is None:
            self._state = State(
                self._replayed() if self._is_past or not self.log.projections_current else self.log
            )
        return self._state

    def _replayed(self) -> Snapshot:
        from .fold import fold  # it brings in the models, which a read of the present does without

        tables = self._resources.enter_context(scratch())
        fold(self.entries(), tables)
        return tables

    def _position(self, point: int | str) -> int:
        if isinstance(point, str) and not (point.isascii() and point.isdigit() and len(point) < 20):
            try:
                moment = times.canonical(point)
            except ValueError as error:
                raise UsageError(f"as-of takes a position or a time: {error}") from None
            # `recorded_at` rises strictly, so the log is sorted by it.
            return bisect_right(range(1, self.size + 1), moment, key=lambda seq: self.entry(seq).recorded_at)
        if not 0 <= int(point) <= self.size:
            raise UsageError(f"as-of {point} is not a position in this ledger, which has {self.size} entries")
        return int(point)


def _recorded(entry: Entry) -> Recorded[Any]:
    from .fold import recorded  # it brings in the models, which most reads do without

    return recorded(entry)
