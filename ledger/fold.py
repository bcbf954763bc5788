"""Makes projections from stored entries: for a rebuild, an audit, or the ledger as it once was."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..errors import Malformed, Tampered, TooNew
from ..projections import engine
from ..projections.records import Recorded
from .entry import Entry, split_data
from .state import State
from .stores.base import Transaction

_BATCH = 2000


def recorded(entry: Entry) -> Recorded[Any]:
    """A stored entry as the rules see it."""
    if engine.is_newer(entry.rules):
        raise TooNew(f"entry {entry.seq}")
    try:
        sent, resolved = split_data(entry)
        data = engine.read(entry.type, sent, entry.rules)
    except (Malformed, KeyError, ValueError, TypeError, AttributeError) as error:
        raise Tampered(f"entry {entry.seq} is not an event that the ledger admits: {error}") from None
    return Recorded(
        entry.seq,
        entry.rules,
        entry.id,
        entry.type,
        entry.run or "",
        entry.actor_id,
        entry.actor_model,
        tuple(entry.actor_families.split(",")) if entry.actor_families else (),
        entry.recorder,
        entry.occurred_at,
        entry.recorded_at,
        data,
        resolved,
        sent,
        entry.hash,
    )


def flushing(entries: Iterable[Entry], state: State, target: Transaction) -> Iterator[Entry]:
    """Passes the entries on, and writes what the reader makes of them now and then, and at the end."""
    for count, entry in enumerate(entries, 1):
        yield entry
        if not count % _BATCH:
            state.flush(target)
    state.flush(target)


def fold(entries: Iterable[Entry], target: Transaction) -> None:
    """Applies `entries` to the projections in `target`."""
    state = State(target)
    for entry in flushing(entries, state, target):
        engine.evolve(state, recorded(entry))


def rebuild(transaction: Transaction) -> None:
    """Replaces the stored projections. Readers see the old ones until the transaction commits."""
    transaction.reset_projections()
    fold(transaction.entries(), transaction)
