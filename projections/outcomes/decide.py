"""May this outcome or defect be added to its run?"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...errors import Reason
from .. import claimed_times
from ..loops.records import LOOPS
from ..records import Recorded, View
from ..runs import RUNS
from .dating import claimed_time
from .records import RUN_OUTCOMES, WORK, OutcomeValues, RunOutcome

if TYPE_CHECKING:
    from .events import OutcomeRecorded

_VALUES = ("outcome", "escaped_defect", "high_risk_escape")


def repeats(view: View, event: Recorded[Any]) -> int | None:
    known = view.get(RUN_OUTCOMES, event.run)
    if known is None:
        return None
    if event.type == "defect.traced":  # an older range of commits cannot undo what a newer one showed
        same = (defect for defect in known.defects if defect.commit == event.data.commit)
        return next((defect.seq for defect in same if defect.reverts >= len(event.data.reverted_by)), None)
    says_no_more = (
        all(getattr(known.said, name) == value for name, value in given(event.data).items())
        and (claimed_time(event) or known.observed_at) >= known.observed_at
        and not precedes_claim(view, event.run, known)
    )
    return known.said.seq if says_no_more else None


def decide(view: View, event: Recorded[Any]) -> list[Reason]:
    reasons = claimed_times.not_future("observed_at", event.data.observed_at, event)
    run = view.get(RUNS, event.run)
    if run is None or not run.events:
        return [Reason("outcome.no_run", f"there is no run {event.run!r}. `runs` lists them."), *reasons]
    observed, (claim, claimed_at) = claimed_time(event), _claim(view, event.run, run.began_at)
    if observed and claimed_at and claimed_times.at_latest(observed, event) < claimed_at:
        message = f"the outcome is dated {observed} at the latest, before {claim} ({claimed_at})."
        reasons.append(Reason("hindsight.outcome_predates_claim", f"{message} It cannot be this run's."))
    known = view.get(RUN_OUTCOMES, event.run)
    is_unexplained = event.type == "outcome.recorded" and not event.data.reason
    if known and is_unexplained and (changed := overwritten(known.said, event.data)):
        was = ", ".join(f"{name} {str(getattr(known.said, name)).lower()}" for name in changed)
        message = f"the run has {was} already, from entry {known.said.seq}. Give a reason to amend that."
        reasons.append(Reason("outcome.duplicate", message))
    return reasons


def given(recorded: OutcomeRecorded) -> dict[str, Any]:
    """Its values, with those that they imply."""
    values = {name: value for name in _VALUES if (value := getattr(recorded, name)) is not None}
    return values | {"escaped_defect": True} if recorded.high_risk_escape else values


def overwritten(said: OutcomeValues, recorded: OutcomeRecorded) -> list[str]:
    """The values that it changes. A first measurement changes none."""
    return [name for name, value in given(recorded).items() if getattr(said, name) not in (None, value)]


def precedes_claim(view: View, run: str, known: RunOutcome) -> bool:
    work = view.get(WORK, run)
    return work is not None and work.claim_seq > known.said.seq


def _claim(view: View, run: str, began_at: str | None) -> tuple[str, str | None]:
    """What an outcome judges, and its time. Only a loop that was recorded as it ran has a time to go by."""
    if (work := view.get(WORK, run)) and work.claim_seq:
        return "the loop was complete", work.claimed_at
    loop = view.get(LOOPS, run)
    return "the run began", began_at if loop and not loop.goal.from_packet else None
