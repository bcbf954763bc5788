"""The one door to the rules, for append, import, the stateless validators and replay alike.

A protocol is a package with three modules:

- `records` has `TABLES`.
- `decide` has `decide(view, event)`, which gives every reason to refuse. It may also have
  `repeats(view, event)`, the position of an earlier event that this one only says again,
  `resembles(view, event)`, the one that it may repeat but for redacted text,
  `home(view, event)`, the run that the event belongs to whatever run it names, and
  `likely_reads(run, names)`, the keys that it reads besides the run's.
- `evolve` has `evolve(view, event)`, which gives the writes. It accepts whatever was once admitted.

Protocols load on first use, so a loop's append never pays for the planner.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from typing import Any, Protocol

from ..schemas.errors import Reason
from ..schemas.event_types import ANCHORED, REFUSED
from . import claims, runs
from .records import Key, Record, Recorded, Table, View, Write

RULES = 1
"""The set of rules that admits events now. A stricter rule applies from a new number on."""

VERSION = 1
"""The layout and meaning of the projection tables. Raise it with any change, and ledgers rebuild."""

_OWNS = {
    "loops": {
        *("goal.created", "generator.output", "evaluator.findings", "route.selected"),
        *("check.executed", "hook.blocked", "hook.released"),
    },
    "shadow": {
        *("roles.declared", "suite.sealed", "ambiguity.assessed", "tests.executed"),
        *("hardening.started", "seal.broken", "spec.truncated", "report.imported"),
    },
    "plans": {
        *("plan.frozen", "outcome.observed", "outcome.amended"),
        *("verification.reported", "cohort.registered"),
    },
}
_OBSERVES = {
    "loops": {REFUSED},
    "shadow": {"generator.output"},
    "plans": {REFUSED, ANCHORED},
}


class State(View, Protocol):
    def put(self, table: Table[Any], key: str, record: Record) -> None: ...


def decide(view: View, event: Recorded[Any]) -> list[Reason]:
    """Every reason why `event` may not be added. None means that it may."""
    rule = _hook(event.type, "decide")
    reasons = list(rule(view, event)) if rule else []
    if event.occurred_at is not None:
        reasons += claims.not_future("occurred_at", event.occurred_at, event)
    return reasons


def repeats(view: View, event: Recorded[Any]) -> int | None:
    rule = _hook(event.type, "repeats")
    return rule(view, event) if rule else None


def resembles(view: View, event: Recorded[Any]) -> int | None:
    """The position of an event that this one would repeat, if that has lost text to a redaction."""
    rule = _hook(event.type, "resembles")
    return rule(view, event) if rule else None


def home(view: View, event: Recorded[Any]) -> str:
    rule = _hook(event.type, "home")
    return (rule and rule(view, event)) or event.run


def evolve(state: State, event: Recorded[Any]) -> None:
    """Applies an admitted event. Each protocol sees the writes of those before it."""
    for step in _steps(event.type):
        for write in tuple(step(state, event)):
            state.put(*write)


def likely_reads(event_type: str, run: str, names: Iterable[str]) -> Iterator[Key]:
    """A guess at what an event's rules will read, given its actor and recorder. It changes no verdict."""
    yield from ((table, run) for table in _keyed_by_run(event_type))
    if rule := _hook(event_type, "likely_reads"):
        yield from rule(run, names)


@cache
def tables() -> tuple[Table[Any], ...]:
    return (runs.RUNS, *(table for part in _OWNS for table in _module(part, "records").TABLES))


def _module(part: str, name: str) -> Any:
    return import_module(f".{part}.{name}", __package__)


@cache
def _hook(event_type: str, name: str) -> Callable[..., Any] | None:
    owner = next((part for part, types in _OWNS.items() if event_type in types), None)
    return getattr(_module(owner, "decide"), name, None) if owner else None


@cache
def _steps(event_type: str) -> tuple[Callable[[View, Recorded[Any]], Iterable[Write]], ...]:
    return (runs.evolve, *(_module(part, "evolve").evolve for part in _concerned(event_type)))


@cache
def _keyed_by_run(event_type: str) -> tuple[Table[Any], ...]:
    own = (table for part in _concerned(event_type) for table in _module(part, "records").TABLES)
    return (runs.RUNS, *(table for table in own if table.key == "run"))


def _concerned(event_type: str) -> list[str]:
    return [part for part in _OWNS if event_type in _OWNS[part] | _OBSERVES[part]]
