"""What any step of an agent leaves in its loop: warnings about its form, and the time that it claims."""

from typing import Any

from msgspec.structs import replace

from ...errors import Reason
from ..records import Recorded
from .records import Loop

_UNATTRIBUTED = Reason(
    "loop.unattributed",
    "a generator or an evaluator has no actor id, so their independence is only claimed. Name both.",
)
_BARE = Reason("packet.loose_form", "a finding or a check is a bare string. Write each as an object.")


def with_form_warnings(loop: Loop, event: Recorded[Any], *lists: list[Any]) -> Loop:
    """`lists` are the event's checks and findings."""
    if loop.goal.from_packet and any(isinstance(item, str) for items in lists for item in items):
        loop = warned(loop, _BARE)
    return loop if event.actor_id else warned(loop, _UNATTRIBUTED)


def warned(loop: Loop, *warnings: Reason) -> Loop:
    return replace(loop, warnings=with_new(loop.warnings, *warnings)) if warnings else loop


def with_new(standing: tuple[Reason, ...], *warnings: Reason) -> tuple[Reason, ...]:
    """Only the first warning of each code is kept."""
    known = {warning.code for warning in standing}
    return (*standing, *(warning for warning in warnings if warning.code not in known))


def latest_time(loop: Loop, event: Recorded[Any]) -> str | None:
    return max(loop.answered_at or "", event.occurred_at) if event.occurred_at else loop.answered_at
