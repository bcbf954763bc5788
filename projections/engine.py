"""The one door to the rules, for append, import, the stateless validators and replay alike."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from ..errors import Malformed, Reason
from ..schemas.event_types import CUSTOM, CUSTOM_PATTERN
from . import claimed_times, runs
from .log.declaration import LOG
from .loops.declaration import LOOPS
from .outcomes.declaration import OUTCOMES
from .plans.declaration import PLANS
from .protocol import EventType, Protocol, Rules, Words
from .records import USAGE, Key, Recorded, Table, View, WritableView, Write
from .shadow.declaration import SHADOW
from .wording import reading

if TYPE_CHECKING:
    from pydantic import BaseModel

RULES = 3
"""The rules that admit events now. An entry is judged for ever by those that admitted it."""

VERSION = 4
"""The layout and meaning of the projection tables. Raise it in a release that changes them."""

PROTOCOLS = (LOOPS, SHADOW, PLANS, OUTCOMES, LOG)
"""Each sees an event with the writes of those before it."""

TYPES: dict[str, EventType[Any]] = {
    name: kind for protocol in PROTOCOLS for name, kind in protocol.events.items()
}
_Step = Callable[[View, Recorded[Any]], Iterable[Write]]
_by_type = lru_cache(maxsize=1024)  # custom types are without number


def is_newer(version: object) -> bool:
    """Whether an entry's `rules` are those of a later release."""
    return isinstance(version, int) and version > RULES


def declared_as(event_type: str) -> str:
    """The key of `TYPES` that a type has, if it is one at all."""
    return CUSTOM if event_type not in TYPES and re.fullmatch(CUSTOM_PATTERN, event_type) else event_type


def kind_of(event_type: str) -> EventType[Any] | None:
    return TYPES.get(event_type) or TYPES.get(declared_as(event_type))


def decide(view: View, event: Recorded[Any], expected_seq: int | None = None) -> list[Reason]:
    """Every reason why `event` may not be added. None means that it may.

    A conflict comes alone: any other reason would be about a run that the sender has not seen.
    """
    if expected_seq is not None and (conflict := runs.conflict(view, event.run, expected_seq)):
        return conflict
    reasons = list(rules(event.type).decide(view, event))
    if event.occurred_at is not None:
        reasons += claimed_times.not_future("occurred_at", event.occurred_at, event)
    return reasons


def repeats(view: View, event: Recorded[Any]) -> int | None:
    return rule(view, event) if (rule := rules(event.type).repeats) else None


def home(view: View, event: Recorded[Any]) -> str:
    return rule(view, event) or event.run if (rule := rules(event.type).home) else event.run


def evolve(state: WritableView, event: Recorded[Any]) -> None:
    """Applies an admitted event."""
    put = state.put
    for step in _steps(event.type, USAGE in event.resolved):
        for table, key, record in [*step(state, event)]:
            put(table, key, record)


def likely_reads(event_type: str, run: str, names: Iterable[str]) -> Iterator[Key]:
    """A guess at what an event's rules will read, given its actor and recorder. It changes no verdict."""
    yield from ((table, run) for table in _keyed_by_run(event_type))
    names = tuple(names)
    for hint in _hints(event_type):
        yield from hint(run, names)


def is_claim(event_type: str, data: "BaseModel") -> bool:
    """Whether the event is only an agent's word: its type is declared so, and it does not say `observed`."""
    declared = TYPES[declared_as(event_type)].claim
    if getattr(data, "observed", None) not in (None, False):
        return False
    return declared(data) if callable(declared) else declared


def sendable() -> list[str]:
    """The types of event that a client may send."""
    return [name for name, kind in TYPES.items() if not kind.written_by_ledger]


def read(event_type: str, sent: bytes | str, version: int, at: str = "data") -> Any:
    """An event's `data` as that version of the rules reads it. Raises Malformed."""
    return _reader(event_type, version)(sent, at)


def settled(event_type: str, data: "BaseModel", version: int) -> dict[str, Any]:
    """What that version of the rules stores with the data, under `_resolved`. It needs no look at the log."""
    kind = TYPES.get(event_type) or TYPES[declared_as(event_type)]
    found = kind.settle(data) if kind.settle else {}
    if kind.read and version >= reading.STORED_SINCE:
        return {**found, reading.KEY: reading.as_stored(kind.read(data))}
    return found


@_by_type
def model(event_type: str) -> "type[BaseModel]":
    found: type[BaseModel] = TYPES[declared_as(event_type)].model()
    return found


@_by_type
def rules(event_type: str) -> Rules:
    return _owner(event_type).rules()


@_by_type
def words(event_type: str) -> Words:
    return _owner(event_type).words()[declared_as(event_type)]


@cache
def tables() -> tuple[Table[Any], ...]:
    return (runs.RUNS, *(table for protocol in PROTOCOLS for table in protocol.tables()))


@_by_type
def _reader(event_type: str, version: int) -> Callable[[bytes | str, str], Any]:
    from ..schemas.base import json_reader  # it brings in pydantic, which reads do without

    if (kind := kind_of(event_type)) is None or version < kind.since:
        raise Malformed(f"{event_type[:80]!r} is not a type of event under rules {version}")
    return json_reader(model(event_type), version)


def _owner(event_type: str) -> Protocol:
    return {name: protocol for protocol in PROTOCOLS for name in protocol.events}[declared_as(event_type)]


def _concerned(event_type: str) -> list[Protocol]:
    name = declared_as(event_type)
    return [each for each in PROTOCOLS if name in each.events or name in each.observes]


@_by_type
def _steps(event_type: str, has_usage: bool) -> tuple[_Step, ...]:
    counting = filter(None, (protocol.on_usage for protocol in PROTOCOLS)) if has_usage else ()
    return (runs.evolve, *(protocol.rules().evolve for protocol in _concerned(event_type)), *counting)


@_by_type
def _hints(event_type: str) -> tuple[Callable[[str, Iterable[str]], Iterable[Key]], ...]:
    return tuple(protocol.rules().likely_reads for protocol in _concerned(event_type))


@_by_type
def _keyed_by_run(event_type: str) -> tuple[Table[Any], ...]:
    own = (table for protocol in _concerned(event_type) for table in protocol.tables())
    return (runs.RUNS, *(table for table in own if table.key == "run"))
