"""What the rules work with: an event as recorded, and small immutable records read and written by key."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import msgspec

from ..formats import strict_json

if TYPE_CHECKING:
    from .history import History

D = TypeVar("D", covariant=True)
USAGE = "usage"
"""In `resolved`: what the event used, by measure."""
SPENDER = "spender"
"""In the `resolved` of a refusal that has usage: the `model` and the `families` of its attempt's actor."""


class Recorded(msgspec.Struct, Generic[D], frozen=True, gc=False):
    """An event with everything that the ledger settled about it. `data` is its type's model."""

    seq: int
    rules: int
    id: str
    type: str
    run: str
    """Empty for an event about the whole ledger."""
    actor_id: str | None
    actor_model: str | None
    actor_families: tuple[str, ...]
    recorder: str
    occurred_at: str | None
    recorded_at: str
    data: D
    resolved: dict[str, Any]
    sent_json: str
    """`data` as the client sent it, with sorted keys and without `_resolved` and `_metadata`."""
    hash: str = ""
    """The entry's. Only `evolve` may read it, and only for a type that `draws`."""

    @property
    def clock(self) -> str:
        """What the ledger's clock read. Rules that compare with a claimed time use this.

        `recorded_at` has to rise, so it stays ahead of the clock after one entry was dated too late.
        """
        reading: str = self.resolved.get("clock", self.recorded_at)
        return reading

    def sent(self) -> Any:
        """`data` before defaults and coercions, as digests need it: here `1` is not `1.0`."""
        return strict_json.parse(self.sent_json)


class Record(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The base of all projection state. Change one with `msgspec.structs.replace`.

    Use tuples, not sets: stored records are compared byte for byte with replayed ones.
    """


R = TypeVar("R", bound=Record)
Cell = str | int | float | bool | None


@dataclass(eq=False, repr=False)
class Table(Generic[R]):
    """Where one kind of record is kept: a key, columns for analysts, and the record itself as `state`.

    `columns` gives each column's type, and `cells` their values for a record, in the same order. Tables
    that only the rules read have no columns, and a name that starts with an underscore. A `binding`
    table's records also bind events that are yet to come, in any run, so no redaction may change them.

    `writers` is given the present and the key of a record. It names at least every run whose events ever
    wrote that record, with "" for the ledger's own. Where it is absent or gives None, reading that record's
    past takes a whole replay.
    """

    name: str
    key: str
    record: type[R]
    columns: Mapping[str, type[str | int | float | bool]] = field(default_factory=dict)
    cells: Callable[[R], tuple[Cell, ...]] = lambda _: ()
    indexes: tuple[str, ...] = ()
    binding: bool = False
    writers: "Callable[[History, str], Iterable[str] | None] | None" = None


class View(Protocol):
    """The state that the events so far have made."""

    def get(self, table: Table[R], key: str) -> R | None: ...

    def preload(self, table: Table[Any], keys: Collection[str]) -> None:
        """These are about to be read, so a store may fetch them together."""


class WritableView(View, Protocol):
    def put(self, table: Table[Any], key: str, record: Record) -> None: ...


Key = tuple[Table[Any], str]
"""Where one record is."""

Write = tuple[Table[Any], str, Record]
"""Put this record under this key. Nothing is ever deleted."""


def compound_key(*parts: str) -> str:
    """One key from several names. Names hold no control characters, so keys cannot collide."""
    return "\x1f".join(parts)


def key_parts(key: str) -> list[str]:
    return key.split("\x1f")


def own_run(_: "History", key: str) -> list[str]:
    """The `writers` of a table whose keys begin with the only run that writes them."""
    return key_parts(key)[:1]


def the_ledger(_: "History", __: str) -> list[str]:
    """The `writers` of a table that only events about the whole ledger write."""
    return [""]


class MemoryView:
    """Writes that are kept in a dictionary and readable at once, over any state `beneath`."""

    def __init__(self, beneath: View | None = None) -> None:
        self._beneath = beneath
        self.written: dict[Key, Any] = {}

    def preload(self, table: Table[Any], keys: Collection[str]) -> None:
        if self._beneath is not None:
            self._beneath.preload(table, keys)

    def get(self, table: Table[R], key: str) -> R | None:
        record: R | None = self.written.get((table, key))
        return self._beneath.get(table, key) if record is None and self._beneath is not None else record

    def put(self, table: Table[Any], key: str, record: Record) -> None:
        self.written[table, key] = record

    def writes(self) -> list[Write]:
        return [(table, key, record) for (table, key), record in self.written.items()]
