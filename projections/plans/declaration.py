"""Plans, outcomes and cohorts, as the engine knows them."""

from typing import TYPE_CHECKING

from ...schemas.event_types import ANCHORED, REFUSED
from ..protocol import EventType, Protocol, Rules, on_first_use

if TYPE_CHECKING:
    from . import decide, events, evolve, records, words
    from .ave import recheck
else:
    decide, events, evolve, records, words = on_first_use(__package__, "decide events evolve records words")
    (recheck,) = on_first_use(__package__, "ave.recheck")

PLANS = Protocol(
    events={
        "plan.frozen": EventType(lambda: events.PlanFrozen, indelible="outcomes are bound to its digest"),
        "plan.recorded": EventType(
            lambda: events.PlanRecorded, since=2, indelible="its id is its digest", draws=True
        ),
        "outcome.observed": EventType(lambda: events.OutcomeObserved, shares_batch=True),
        "outcome.amended": EventType(lambda: events.OutcomeAmended),
        "verification.reported": EventType(lambda: events.VerificationReported, shares_batch=True),
        "cohort.registered": EventType(
            lambda: events.CohortRegistered, settle=lambda data: data.settle(), about_ledger=True
        ),
    },
    observes=(REFUSED, ANCHORED, "outcome.recorded", "defect.traced"),
    rules=lambda: Rules(
        decide.decide,
        evolve.evolve,
        repeats=decide.repeats,
        resembles=decide.resembles,
        home=decide.home,
        doubts=lambda event: recheck.recheck(event) if event.type == "plan.frozen" else (),
    ),
    tables=lambda: records.TABLES,
    run_columns={"plans": "SELECT count(*) FROM plan_outcomes"},
    words=lambda: words.WORDS,
)
