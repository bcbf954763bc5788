"""The rules for times that callers claim."""

from typing import Any

from ..errors import Reason
from ..formats import dates, times
from .records import Recorded

_SECONDS_ARE_SPANS_SINCE = 3


def end_of(start: str, precision: dates.Precision, event: Recorded[Any]) -> str:
    """The last moment of a day, a minute or a second, as far as it had passed when the event was recorded."""
    return min(dates.last_moment(start, precision), max(start, event.clock))


def at_latest(claim: str, event: Recorded[Any]) -> str:
    """A time with no fraction stands for its whole second, in which what came before it may lie too."""
    is_rounded = claim.endswith(".000000Z") and event.rules >= _SECONDS_ARE_SPANS_SINCE
    return end_of(claim, "second", event) if is_rounded else claim


def not_future(field: str, claim: str | None, event: Recorded[Any]) -> list[Reason]:
    if claim is None or not times.is_future(claim, event.clock):
        return []
    return [
        Reason(
            "time.future",
            f"{field} is {claim}, more than five minutes ahead of the ledger's clock. "
            "Check the sender's clock and time zone.",
        )
    ]


def not_before(event: Recorded[Any], answered: str, answered_at: str | None) -> list[Reason]:
    """An event cannot claim a time before the claim of the event that it answers."""
    if event.occurred_at is None or answered_at is None or at_latest(event.occurred_at, event) >= answered_at:
        return []
    return [
        Reason(
            "time.out_of_order",
            f"occurred_at is {event.occurred_at}, before {answered} that it answers ({answered_at}). "
            "Correct the time, or leave it out.",
        )
    ]
