"""What the rules would make of some outcomes, with nothing written. An import asks before it appends."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from ...errors import Malformed, Reason, UsageError
from ...formats import times
from ...projections import engine
from ...projections.plans import outcomes
from ...projections.records import Recorded
from ..history import StoredHistory
from ..write.draft import prepare

MOST_EVENTS = 1000
_TYPES = ("outcome.recorded", "defect.traced", "outcome.observed", "outcome.amended")


@dataclass(frozen=True, slots=True)
class Rehearsed:
    """`known` means that the ledger has it already. With no `reasons`, it would be admitted."""

    known: bool = False
    reasons: tuple[Reason, ...] = ()


def rehearse(history: StoredHistory, events: list[dict[str, Any]]) -> list[Rehearsed]:
    """Each outcome on its own, as if it were appended now."""
    if len(events) > MOST_EVENTS or any(event.get("type") not in _TYPES for event in events):
        raise UsageError(f"give at most {MOST_EVENTS} events, of the types {', '.join(_TYPES)}")
    now = times.spell(datetime.now(UTC))
    return [_rehearsed(history, event, now) for event in events]


def _rehearsed(history: StoredHistory, sent: dict[str, Any], now: str) -> Rehearsed:
    try:
        draft = prepare(sent, "")
    except Malformed as error:
        return Rehearsed(reasons=error.reasons)
    event = Recorded(
        seq=history.size + 1,
        rules=engine.RULES,
        id="",
        type=draft.type,
        run=draft.run,
        actor_id=None,
        actor_model=None,
        actor_families=(),
        recorder="",
        occurred_at=draft.occurred_at,
        recorded_at=now,
        data=draft.data,
        resolved={},
        sent_json=draft.sent.decode(),
    )
    event = replace(event, run=engine.home(history, event))
    if engine.repeats(history, event) is not None:
        return Rehearsed(known=True)
    if event.type == "outcome.amended" and outcomes.changes_nothing(history, event.data):
        return Rehearsed(known=True)
    return Rehearsed(reasons=tuple(engine.decide(history, event)))
