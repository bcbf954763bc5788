"""What the ledger knows of any run, whichever protocols it uses."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from ..errors import NotFound, Reason, UsageError
from ..schemas.event_types import CUSTOM_PREFIX, REFUSED
from .history import History
from .quoting import shortlist
from .records import Record, Recorded, Table, View, Write, own_run


class Run(Record, frozen=True):
    """A refusal creates no run: one with no `events` has only been tried. The key "" is the ledger's own."""

    events: int = 0
    refusals: int = 0
    first_seq: int = 0
    last_seq: int = 0
    started_at: str | None = None
    updated_at: str | None = None
    last_type: str = ""
    """The type of its latest event, passing over `x.` events."""
    before_custom: int = 0
    """That event's position, where custom ones have followed it."""
    standing_refusal: int = 0
    """The position of the latest refusal, while no accepted event has followed it."""
    began_at: str | None = None
    """The time that its first event claims, if any, so that old history keeps its own date."""


_COLUMNS: dict[str, type[str | int | float | bool]] = {
    **dict.fromkeys(("events", "refusals", "first_seq", "last_seq"), int),
    **dict.fromkeys(("started_at", "updated_at", "began_at"), str),
}
RUNS = Table(
    "_runs",
    "run",
    Run,
    _COLUMNS,
    attrgetter(*_COLUMNS),
    indexes=("began_at",),
    writers=own_run,
)
_UNSEEN = Run()
_LISTED = 10


def evolve(view: View, event: Recorded[Any]) -> tuple[Write]:
    run = view.get(RUNS, event.run) or _UNSEEN
    if event.type == REFUSED:
        run = replace(run, refusals=run.refusals + 1, standing_refusal=event.seq)
    else:
        # Rules read `last_type` and `began_at`, so a custom event leaves both as the others make them.
        now, is_custom = event.clock, event.type.startswith(CUSTOM_PREFIX)
        has_begun = run.last_type or (is_custom and run.events)
        run = Run(
            events=run.events + 1,
            refusals=run.refusals,
            first_seq=run.first_seq or event.seq,
            last_seq=event.seq,
            started_at=run.started_at or now,
            updated_at=now,
            last_type=run.last_type if is_custom else event.type,
            before_custom=run.before_custom or run.last_seq if is_custom else 0,
            began_at=run.began_at if has_begun else event.occurred_at or now,
        )
    return ((RUNS, event.run, run),)


def conflict(view: View, run: str, expected_seq: int) -> list[Reason]:
    """Why a sender who last saw the run at this position may not add to it."""
    if (last := (view.get(RUNS, run) or _UNSEEN).last_seq) == expected_seq:
        return []
    found = f"the run's latest accepted entry is {last}" if last else "the run has no entry yet"
    message = f"expected_seq is {expected_seq}, but {found}. Read the run again, and then decide anew."
    return [Reason("append.conflict", message)]


def existing(history: History, run: str) -> Run:
    record = history.get(RUNS, run) if run else None
    if record is None or not record.events:
        tried = " Its only events were refused; `log` shows them." if record else " `runs` lists them."
        raise NotFound(f"there is no run {run[:256]!r}.{tried}")
    return record


def run_names(history: History) -> list[str]:
    return [str(run) for run, events in history.rows(RUNS, ("run", "events")) if run and events]


def the_one(candidates: Sequence[str], purpose: str) -> str:
    """The only candidate. With more or none, the caller has to name the run."""
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise NotFound(f"there is no run that could {purpose}. Start one, or name it with --run.")
    raise UsageError(
        f"{len(candidates)} runs could {purpose}: {shortlist(candidates, _LISTED)}. "
        "Name one with --run or EVIDENCE_LEDGER_RUN."
    )
