"""The storage interface. A store keeps rows and serialises writers; it knows no rule and no hash."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Self

from ...errors import NotFound
from ...projections.history import Where
from ...projections.records import Cell, Key, Record, Table
from ..attachments import Attachment
from ..entry import Entry, Head
from .waiting import Turn

Row = tuple[Cell, ...]
"""A projection's row: its key, its columns, and last its `state`. Flags are 0 or 1."""


TREE = Table("_tree", "node", Record)
"""It lies beside the log, and no rebuild touches it: the Merkle tree's cache, and a mirror's mark."""


class _NamedRow(tuple[Any, ...]):
    """pandas takes the names from `_fields`. A namedtuple could not have one such as `count(*)`."""

    __slots__ = ()

    def __new__(cls, *values: Any) -> Self:  # as `dataclasses.asdict` copies whatever has `_fields`
        return super().__new__(cls, values)

    def __reduce__(self) -> tuple[Any, ...]:  # pickle cannot look up a query's own class
        return tuple, (tuple(self),)


@dataclass(frozen=True, slots=True)
class QueryResult:
    """The whole answer to a query. `DataFrame(result.rows)` has the columns' names."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]

    @classmethod
    def of(cls, columns: tuple[str, ...], rows: Iterable[tuple[Any, ...]]) -> Self:
        named = type("Row", (_NamedRow,), {"__slots__": (), "_fields": columns})
        return cls(columns, [named(*row) for row in rows])


RowStream = tuple[tuple[str, ...], Iterator[tuple[Any, ...]]]
"""A query's columns, and its rows as they are read from the database."""


def no_ledger(location: str) -> NotFound:
    return NotFound(
        f"there is no ledger at {location}. Record something first, "
        "or name one with --ledger or EVIDENCE_LEDGER."
    )


class Snapshot(ABC):
    """The ledger at one moment: later appends do not show."""

    projections_current: bool
    """False when the projection tables are missing or of an older version, and must not be read."""

    @abstractmethod
    def head(self) -> Head: ...

    @abstractmethod
    def entries(
        self, *, after: int | None = None, until: int | None = None, run: str | None = None
    ) -> Iterator[Entry]:
        """Entries in order, in constant memory. `run=""` gives those about the whole ledger."""

    @abstractmethod
    def hashes(self, after: int, until: int) -> Iterator[str]:
        """The `hash` of those entries, without the cost of their data."""

    @abstractmethod
    def entry(self, seq: int) -> Entry | None: ...

    @abstractmethod
    def find(self, ids: Sequence[str]) -> list[Entry]:
        """The entries that have any of these ids."""

    @abstractmethod
    def state(self, table: Table[Any], key: str) -> str | None: ...

    @abstractmethod
    def rows(
        self,
        table: Table[Any],
        columns: Sequence[str],
        where: Where = None,
        *,
        ordered: bool = True,
    ) -> Iterator[Row]:
        """Some columns of the rows that match `where`, if `ordered` by the bytes of their keys."""

    @abstractmethod
    def latest_run(self, until: int) -> str | None:
        """The run of the last entry up to that position that has one, and is no refusal."""

    @abstractmethod
    def attached(self, seq: int | None = None) -> Iterator[tuple[int, str]]:
        """The position and the name of each attachment that is held, in order: all, or one entry's."""

    @abstractmethod
    def attachment(self, attachment: Attachment) -> Iterator[bytes]:
        """The parts that are held under its position and name, in order and in constant memory."""

    def irregularities(self) -> Iterator[str]:
        """What is wrong with the store's own indexes and views, for `replay`."""
        return iter(())


class Transaction(Snapshot):
    """The only writer. All of its changes become durable together when its block ends, or none does."""

    @abstractmethod
    def now(self) -> int:
        """The store's clock, in microseconds since 1970."""

    @abstractmethod
    def insert(self, entries: Iterable[Row]) -> None:
        """Each has the columns of an Entry."""

    @abstractmethod
    def attach(self, seq: int, name: str, parts: Iterable[bytes]) -> None:
        """Holds the parts of an attachment, of which the first is its salt."""

    @abstractmethod
    def salt_of(self, attachment: Attachment) -> bytes | None:
        """None if the attachment is not held."""

    @abstractmethod
    def detach(self, attachments: Iterable[Attachment]) -> None: ...

    @abstractmethod
    def put(self, table: Table[Any], rows: Iterable[Row]) -> None:
        """Adds rows, or replaces those with the same keys."""

    @abstractmethod
    def clear(self, table: Table[Any]) -> None: ...

    @abstractmethod
    def reset_projections(self) -> None:
        """Replaces the projection tables by empty ones of the current version."""

    def rebuild_indexes(self) -> None:
        """Mends the indexes that `irregularities` checks, the log's among them."""

    @abstractmethod
    def overwrite_data(self, seq: int, salt: str, data: str) -> None:
        """The one way past the append-only guard, for redaction."""


class Store(ABC):
    """Safe to share between threads. Failures are raised as this package's errors."""

    location: str
    """For messages: it holds no password."""
    turn: Turn
    """Which of this process's threads is writing."""

    @abstractmethod
    def read(self) -> AbstractContextManager[Snapshot]:
        """Raises NotFound where there is no ledger. It needs no write access."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Transaction]:
        """Waits for its turn until a deadline, and creates or migrates the ledger if need be.

        If the block ends without an error, its changes are in the ledger at `location`.
        """

    def write_for(self, ids: Sequence[str], keys: Iterable[Key]) -> AbstractContextManager[Transaction]:
        """As `write`, told what it will be asked about. A store across a network fetches that at once."""
        return self.write()

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> RowStream:
        """Runs one statement that cannot change anything."""
        with self.read():  # which turns away what is no ledger
            pass
        rows = self._query(sql, parameters)
        return next(rows), rows

    @abstractmethod
    def _query(self, sql: str, parameters: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
        """The names of the columns, and then the rows."""

    @abstractmethod
    def copy_to(self, path: str) -> None:
        """Fills an empty file with the ledger as it is at one moment, while others go on writing."""

    @abstractmethod
    def scrub(self) -> None:
        """Removes overwritten and deleted bytes from the store's files."""

    @abstractmethod
    def close(self) -> None: ...
