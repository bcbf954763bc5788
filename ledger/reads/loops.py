"""Questions about loops. An orchestrator may ask these without seeing anything of sealed tests."""

from typing import Any

from ...projections.loops import status as loops
from ...projections.loops.records import LOOPS
from ...projections.loops.status import LoopStatus
from ...schemas.errors import NotFound
from ..reading import Reading
from .runs import existing, the_one

_TAKEN_WHILE = {
    "generator.output": ("generator",),
    "evaluator.findings": ("evaluator", "route"),
    "route.selected": ("route",),
}


def loop_status(reading: Reading, run: str) -> LoopStatus:
    """The verdict on a run's loop."""
    existing(reading, run)
    if loop := loops.status(reading, run):
        return loop
    raise NotFound(f"the run {run!r} has no loop")


def loop_for(reading: Reading, event_type: str | None = None) -> str:
    """The only run whose loop could take this type of event, or without one, an event that fits any turn.

    If none could, it is the only loop that is open, or the only one: there the refusal says what is wrong.
    """
    rows = list(reading.rows(LOOPS, ("run", "status", "awaiting")))
    awaited = _TAKEN_WHILE.get(event_type or "", ("generator", "evaluator", "route"))
    active = [row for row in rows if row[1] == "active"]
    # A blocked loop can be taken up again, but only an active one is ever guessed over it.
    candidates = [row for row in active if row[2] in awaited] or active
    candidates = candidates or [row for row in rows if row[1] == "blocked"] or rows
    return the_one([str(row[0]) for row in candidates], "take this event")


def packet(reading: Reading, run: str) -> dict[str, Any]:
    """A run's loop as an evidence packet."""
    from ...projections.loops.export import as_packet
    from ..fold import recorded

    loop_status(reading, run)
    loop = reading.get(LOOPS, run)
    assert loop is not None
    types = ("goal.created", *_TAKEN_WHILE)
    return as_packet(loop, (recorded(entry) for entry in reading.entries(run=run) if entry.type in types))
