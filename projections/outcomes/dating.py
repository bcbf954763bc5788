"""When an outcome was observed. Its source may know only the second or the day."""

from typing import Any

from ..claimed_times import end_of
from ..records import Recorded


def claimed_time(event: Recorded[Any]) -> str | None:
    """The latest moment that the event's date allows, so that only what is surely earlier counts so."""
    start: str | None = event.data.observed_at
    if start is None or event.data.precision is None:
        return start or event.occurred_at
    return end_of(start, event.data.precision, event)
