"""The one door to the rules, for append, import, the stateless validators and replay alike."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from ..errors import Malformed, Reason
from . import claims, runs
from .log.declaration import LOG
from .loops.declaration import LOOPS
from .outcomes.declaration import OUTCOMES
from .plans.declaration import PLANS
from .protocol import EventType, Protocol, Rules, Words
from .records import Key, Recorded, Table, View, WritableView, Write
from .shadow.declaration import SHADOW
from .wording import reading

if TYPE_CHECKING:
    from pydantic import BaseModel

RULES = 3
"""The rules that admit events now. An entry is judged for ever by those that admitted it."""

VERSION = 3
"""The layout and meaning of the projection tables. Raise it in a release that changes them."""

PROTOCOLS = (LOOPS, SHADOW, PLANS, OUTCOMES, LOG)
"""Each sees an event with the writes of those before it."""

TYPES: dict[str, EventType[Any]] = {
    name: kind for protocol in PROTOCOLS for name, kind in protocol.events.items()
}
_Step = Callable[[View, Recorded[Any]], Iterable[Write]]


def is_newer(version: object) -> bool:
    """Whether an entry's `rules` are those of a later release."""
    return isinstance(version, int) and version > RULES


def decide(view: View, event: Recorded[Any]) -> list[Reason]:
    """Every reason why `event` may not be added. None means that it may."""
    reasons = list(rules(event.type).decide(view, event))
    if event.occurred_at is not None:
        reasons += claims.not_future("occurred_at", event.occurred_at, event)
    return reasons


def repeats(view: View, event: Recorded[Any]) -> int | None:
    return rules(event.type).repeats(view, event)


def resembles(view: View, event: Recorded[Any]) -> int | None:
    return rules(event.type).resembles(view, event)


def home(view: View, event: Recorded[Any]) -> str:
    return rules(event.type).home(view, event) or event.run


def evolve(state: WritableView, event: Recorded[Any]) -> None:
    """Applies an admitted event."""
    for step in _steps(event.type):
        for table, key, record in tuple(step(state, event)):
            state.put(table, key, record)


def likely_reads(event_type: str, run: str, names: Iterable[str]) -> Iterator[Key]:
    """A guess at what an event's rules will read, given its actor and recorder. It changes no verdict."""
    yield from ((table, run) for table in _keyed_by_run(event_type))
    names = tuple(names)
    for hint in _hints(event_type):
        yield from hint(run, names)


def is_claim(event_type: str, data: "BaseModel") -> bool:
    """Whether the event is only an agent's word: its type is declared so, and it does not say `observed`."""
    declared = TYPES[event_type].claim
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
    kind = TYPES[event_type]
    found = kind.settle(data) if kind.settle else {}
    if kind.read and version >= reading.STORED_SINCE:
        return {**found, reading.KEY: msgspec.to_builtins(kind.read(data))}
    return found


@cache
def model(event_type: str) -> "type[BaseModel]":
    found: type[BaseModel] = TYPES[event_type].model()
    return found


@cache
def rules(event_type: str) -> Rules:
    return _owner(event_type).rules()


@cache
def words(event_type: str) -> Words:
    return _owner(event_type).words()[event_type]


@cache
def tables() -> tuple[Table[Any], ...]:
    return (runs.RUNS, *(table for protocol in PROTOCOLS for table in protocol.tables()))


@cache
def _reader(event_type: str, version: int) -> Callable[[bytes | str, str], Any]:
    from ..schemas.base import json_reader  # it brings in pydantic, which reads do without

    if event_type not in TYPES or version < TYPES[event_type].since:
        raise Malformed(f"{event_type[:80]!r} is not a type of event under rules {version}")
    return json_reader(model(event_type), version)


def _owner(event_type: str) -> Protocol:
    return {name: protocol for protocol in PROTOCOLS for name in protocol.events}[event_type]


def _concerned(event_type: str) -> list[Protocol]:
    return [each for each in PROTOCOLS if event_type in each.events or event_type in each.observes]


@cache
def _steps(event_type: str) -> tuple[_Step, ...]:
    return (runs.evolve, *(protocol.rules().evolve for protocol in _concerned(event_type)))


@cache
def _hints(event_type: str) -> tuple[Callable[[str, Iterable[str]], Iterable[Key]], ...]:
    return tuple(protocol.rules().likely_reads for protocol in _concerned(event_type))


@cache
def _keyed_by_run(event_type: str) -> tuple[Table[Any], ...]:
    own = (table for protocol in _concerned(event_type) for table in protocol.tables())
    return (runs.RUNS, *(table for table in own if table.key == "run"))
